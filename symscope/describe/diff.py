"""`diff`: the exports that were removed, added and changed between two builds."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import filterfalse, islice
from operator import itemgetter

from symscope.describe.export_keys import STANDARD, Key, key_of, mangled_key, plain_key, template_key
from symscope.describe.successors import Rivals, pair_up
from symscope.formats.library_file import ExportVersions, LibraryFile
from symscope.formats.view import encode, name_blob
from symscope.knowledge.library_packages import is_toolchain_library
from symscope.model.binary import Library
from symscope.model.grouping import grouped
from symscope.model.listing import Change, Changes, Export
from symscope.model.signature import Signature
from symscope.names.demangle import demangle_all, plain_texts_in_turn, scheme_of, without_import_prefix
from symscope.names.query import is_underscored, stored_signature
from symscope.names.rust import hashes_in
from symscope.names.type_names import is_standard_symbol

# What an import library defines only to build the import table.
_IMPORT_TABLE_PART = re.compile(r"^_{1,2}head_|_iname$|^__(?:NULL_)?IMPORT_DESCRIPTOR|_NULL_THUNK_DATA$")

_KeyedExport = tuple[Export, Key]


def compare_builds(old_file: LibraryFile, new_file: LibraryFile) -> Changes:
    old, new = old_file.library, new_file.library
    before, after = _versions_by_name(old_file), _versions_by_name(new_file)
    # A library exports each standard template that it happens to use. Its users compile their own copies.
    leaks = not is_toolchain_library(old.soname or old.name)
    lost_names, gained_names = _only_in(before, after), _only_in(after, before)
    # Each side takes its share of one stream, so that the demangler does not pause between them.
    texts = plain_texts_in_turn(lost_names + gained_names)
    lost = list(_keyed_exports(old, lost_names, texts, leaks))
    gained, rivals = _with_rivals(old, lost, new, _keyed_exports(new, gained_names, texts, leaks))
    new_names = cache(lambda: name_blob(map(encode, after)))
    changed = [change for sides in rivals for change in pair_up(*sides, new_names)]
    changed.sort(key=lambda change: change.old.name)
    paired = {export.demangled for change in changed for export in (change.old, change.new)}
    changed = [_told_apart(one) if one.old.demangled == one.new.demangled else one for one in changed]
    kept = before.keys() & after.keys()
    reversioned = sorted(name for name in kept if not before[name] <= after[name])
    changed += _version_changes(reversioned, before, after, leaks)
    removed = tuple(export for export, _ in lost if export.demangled not in paired)
    added = tuple(export for export in gained if export.demangled not in paired)
    unchanged = len(kept) - len(reversioned)
    return Changes(old.path, new.path, removed, added, tuple(changed), unchanged, _load_name(old), _load_name(new))


def _keyed_exports(library: Library, names: list[str], texts: Iterator[str], leaks: bool) -> Iterator[_KeyedExport]:
    for name, text in zip(names, islice(texts, len(names)), strict=True):
        is_msvc = name[:1] == "?"
        shortcut = text and ((mangled_key(name) if is_msvc else plain_key(text)) or template_key(text, scheme_of(name)))
        key = shortcut or key_of(_signature(library, name, text))
        is_standard = key[1] == STANDARD if is_msvc else _is_standard_itanium(name)
        yield Export(name, text or name, leaks and is_standard), key


def _with_rivals(
    old: Library, lost: list[_KeyedExport], new: Library, keyed: Iterator[_KeyedExport]
) -> tuple[list[Export], Iterable[tuple[Rivals, Rivals]]]:
    """The gained exports, and both sides of each shared key. They are parsed while the next batch is demangled."""
    lost_by_key = grouped(lost, itemgetter(1))
    gained: list[Export] = []
    rivals: dict[Key, tuple[Rivals, Rivals]] = {}
    for export, key in keyed:
        gained.append(export)
        if key in lost_by_key:
            if key not in rivals:
                rivals[key] = [_rival(old, one) for one, _ in lost_by_key[key]], []
            rivals[key][1].append(_rival(new, export))
    return gained, rivals.values()


def _rival(library: Library, export: Export) -> tuple[Export, Signature]:
    return export, _signature(library, export.name, export.demangled if export.demangled != export.name else "")


def _signature(library: Library, name: str, text: str) -> Signature:
    return stored_signature(name, text, underscored=is_underscored(library.target) and library.format != "pe")[1]


def _only_in(ours: ExportVersions, theirs: ExportVersions) -> list[str]:
    """Sorted, which costs nothing where the file's own table is."""
    return sorted(filterfalse(theirs.__contains__, ours))


def _told_apart(change: Change) -> Change:
    """Add what the text leaves out: a Rust name's hashes, or else the whole stored name."""
    sides = (change.old, change.new)
    marks = [" ".join(hashes_in(side.name)) for side in sides]
    marks = marks if marks[0] != marks[1] else [side.name for side in sides]
    old, new = (replace(side, demangled=f"{side.demangled} [{mark}]") for side, mark in zip(sides, marks, strict=True))
    return Change(old, new, change.aspects)


def _is_standard_itanium(name: str) -> bool:
    """Mach-O puts one more underscore before a name."""
    return is_standard_symbol(name[1:] if name.startswith("__Z") else name)


def _versions_by_name(file: LibraryFile) -> ExportVersions:
    versions = file.export_versions()
    if file.library.kind == "shared":
        return versions
    is_import_library = file.library.kind == "import"
    names = (name for name in versions if not (is_import_library and _IMPORT_TABLE_PART.search(name)))
    return {without_import_prefix(name): versions[name] for name in names}


def _load_name(library: Library) -> str | None:
    dlls = library.needed if library.kind == "import" else ()
    return dlls[0].name if len(dlls) == 1 else library.soname


def _version_changes(names: list[str], before: ExportVersions, after: ExportVersions, leaks: bool) -> Iterator[Change]:
    for name, text in zip(names, demangle_all(names), strict=True):
        old, new = (
            Export(name, _versioned(text, side[name]), leaks and _is_standard_itanium(name)) for side in (before, after)
        )
        yield Change(old, new, ("symbol-version",))


def _versioned(text: str, versions: frozenset[str]) -> str:
    return text + "".join(f"@{version}" for version in sorted(versions))
