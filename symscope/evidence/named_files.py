"""Looks for the files that a linker or a loader complains of: that very file, copies of it, and near names."""

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice

from symscope.evidence.context import LinkContext
from symscope.knowledge.known_failures import KnownFailures
from symscope.knowledge.library_packages import known_file, package_of_library
from symscope.knowledge.msvc_runtime import runtime_named
from symscope.knowledge.package_files import known_version, remedy_for
from symscope.libraries.entry import Entry
from symscope.model.binary import file_name
from symscope.model.candidate import LibraryFacts
from symscope.model.errors import InputError
from symscope.model.facts import FileFacts
from symscope.model.failure import Complaint
from symscope.names.demangle import demangle_all
from symscope.names.files import files_for, stem_of, without_member

_DECORATIONS = r"^lib|(?<=.)lib$|(?:[-_.]?(?:static|mt|md|gd|vc\d|x64|x86|\d|d))+$|[-_]"
_CLOSE_ENOUGH = 0.85
_LONGEST_STEM = 200
_MOST_COPIES = 8
_STAGES = {
    "file-not-found": "linked",
    "dependency-not-found": "loaded",
    "module-not-loaded": "victim",
    "version-not-found": "version",
}


def file_facts(context: LinkContext, known: KnownFailures) -> dict[Complaint, FileFacts]:
    files = {complaint: _of_complaint(context, complaint, known) for complaint in context.link.complaints}
    duplicates = [complaint for complaint in files if complaint.kind == "duplicate-symbol"]
    texts = demangle_all(complaint.subject for complaint in duplicates)
    return files | {c: files[c]._replace(text=text) for c, text in zip(duplicates, texts, strict=True)}


def _of_complaint(context: LinkContext, complaint: Complaint, known: KnownFailures) -> FileFacts:
    name = file_name(without_member(complaint.subject))
    message = " ".join(filter(None, [complaint.quote or complaint.subject, complaint.found]))
    facts = _FINDERS.get(complaint.kind, _nothing)(context, complaint)
    facts = facts._replace(known_failure=known.of_message(message, name))
    if complaint.kind in _STAGES:
        paths = "\n".join([context.link.name or "", *context.link.hints, *complaint.files, complaint.subject])
        facts = facts._replace(remedy=remedy_for(_STAGES[complaint.kind], name, context.toolchain, paths))
    if facts.remedy and complaint.kind == "file-not-found" and name.lower().endswith("d.lib"):
        # A header asks for this Debug library by name, so its Release twin cannot take its place.
        facts = facts._replace(similar=())
    if complaint.kind in ("file-not-found", "dependency-not-found", "incompatible-file"):
        return facts._replace(package=package_of_library(stem_of(name)), known=known_file(name))
    return facts._replace(known=known_version(name)) if complaint.kind == "version-not-found" else facts


def _nothing(context: LinkContext, complaint: Complaint) -> FileFacts:
    return FileFacts()


def _missing_input(context: LinkContext, complaint: Complaint) -> FileFacts:
    written, path = complaint.subject, context.path
    if not complaint.fatal:
        return FileFacts()
    names = files_for(written, context.toolchain, static_only=context.link.is_static)
    copies = _copies(context, *names)
    places = {os.path.abspath(os.path.join(folder, name)) for folder in path.command_folders for name in ("", *names)}
    if not copies and (unreadable := tuple(one for one in path.catalog.skipped if one.path in places)):
        return FileFacts(unreadable=unreadable)
    if copies or re.search(r"(?i)\.(o|obj|res)$", written):
        return FileFacts(copies=copies)
    stem = stem_of(written).lower()
    meant = (stem, stem.removeprefix("lib"), stem.removesuffix("lib"))
    similar = _nearly_named(written, path.primary)
    similar = similar or [entry for entry in _nearly_named(written, path.elsewhere) if entry.stem.lower() in meant]
    return FileFacts(similar=_described(context, similar))


def _missing_dependency(context: LinkContext, complaint: Complaint) -> FileFacts:
    name, path, trace = complaint.subject, context.path, context.facts.trace
    if not complaint.fatal and not context.link.references:
        return FileFacts()
    # Some binary may name the copy's folder, though not for this need. Python passes over what is on PATH.
    passed = [copy for edge in (trace.edges if trace else ()) if edge.name == name for copy in edge.others]
    passed = [copy for copy in passed if copy.route in ("rpath", "runpath") or context.target.platform == "pe"]
    named = path.fitting(entry for copy in passed for entry in path.catalog.file(copy.path))
    copies = _described(context, named) or _copies(context, name)
    shared = [] if copies else [entry for entry in path.primary + path.elsewhere if entry.library.kind == "shared"]
    similar = [entry for entry in _nearly_named(name, shared)[:1] if _family(entry.name) == _family(name)]
    return FileFacts(copies=copies, similar=_described(context, similar), run_paths=_run_paths(context, complaint))


def _run_paths(context: LinkContext, complaint: Complaint) -> tuple[str, ...]:
    needer = next(iter(complaint.files), context.link.name) if context.link.tool == "dyld" else None
    path = context.path.local_path(needer) if needer else None
    try:
        return context.path.catalog.rpath_of(path) if path else ()
    except InputError:
        return ()


def _refused_file(context: LinkContext, complaint: Complaint) -> FileFacts:
    written = without_member(complaint.subject)
    is_linked_dll = written.lower().endswith(".dll") and not context.link.at_load_time
    copies = _copies(context, f"{stem_of(written)}.lib") if is_linked_dll else ()
    return FileFacts(_named(context, written), copies)


def _missing_version(context: LinkContext, complaint: Complaint) -> FileFacts:
    is_traced = context.facts.trace is not None
    named = [e for path in complaint.files[:1] for e in context.path.named_in_log(path, even_undiscovered=is_traced)]
    names = [entry.library.soname or entry.name for entry in named] or complaint.files[:1]
    copies = islice(context.path.fitting_copies(*names), _MOST_COPIES)
    return FileFacts(_described(context, named), _described(context, copies))


def _conflict(context: LinkContext, complaint: Complaint) -> FileFacts:
    if context.target.platform != "pe":
        return FileFacts()
    files = [without_member(file) for file in complaint.files]
    if complaint.kind != "directive-mismatch":
        sides = files if complaint.kind == "duplicate-symbol" else [complaint.subject]
        return FileFacts(runtimes=tuple(runtime_named(stem_of(side)) for side in sides))
    runtimes = tuple(runtime_named(value or "") for value in (complaint.found, complaint.wanted))
    return FileFacts(tuple(library for file in files for library in _named(context, file)[:1]), runtimes=runtimes)


def _named(context: LinkContext, written: str) -> tuple[LibraryFacts, ...]:
    return _described(context, context.path.named_in_log(written) or context.path.called(written, context.path.primary))


def _copies(context: LinkContext, *names: str) -> tuple[LibraryFacts, ...]:
    """The first that is not a stub. The toolchain's folders are opened only if none is at hand."""
    copies = context.path.fitting_copies(*names)
    return _described(context, islice((e for e in copies if not (e.is_stub and context.link.at_load_time)), 1))


def _described(context: LinkContext, entries: Iterable[Entry]) -> tuple[LibraryFacts, ...]:
    return tuple(map(context.library, entries))


def _nearly_named(name: str, entries: Sequence[Entry]) -> list[Entry]:
    """The same library under another version, case or decoration; failing that, a likely typo."""
    stem = stem_of(stem_of(name)).lower()[:_LONGEST_STEM]  # Twice, for `-lfoo.so`.
    core = re.sub(_DECORATIONS, "", stem) or stem
    stems = {entry: entry.stem.lower() for entry in entries if entry.library.kind != "object"}
    alike = [entry for entry in stems if stems[entry] == stem]
    alike = alike or [entry for entry in stems if re.sub(_DECORATIONS, "", stems[entry]) == core]
    alike.sort(key=lambda entry: -difflib.SequenceMatcher(None, stem, stems[entry]).ratio())
    close = [] if alike else difflib.get_close_matches(stem, sorted(set(stems.values())), 1, _CLOSE_ENOUGH)
    return alike or [entry for entry in stems if stems[entry] in close]


def _family(name: str) -> str:
    """A DLL has its version in its stem, as `cudart64_12` does. `libc10.so` is no version of `libc.so`."""
    return stem_of(name).rstrip("0123456789_") if name.lower().endswith(".dll") else stem_of(name)


_FINDERS = {
    "file-not-found": _missing_input,
    "dependency-not-found": _missing_dependency,
    "incompatible-file": _refused_file,
    "version-not-found": _missing_version,
    "directive-mismatch": _conflict,
    "defaultlib-conflict": _conflict,
    "duplicate-symbol": _conflict,
}
