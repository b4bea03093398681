"""The text of `diff`, with what breaks a library's users first: its name, then its own API, then the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence

from symscope.model.binary import file_name
from symscope.model.layout import LayoutPair
from symscope.model.listing import Change, Changes, Export
from symscope.model.phrases import count, listed
from symscope.names.short import short_texts
from symscope.render.layout_text import agreement, gap_sentences, pair_lines
from symscope.render.lines import BLANK, Layout, Line, Style, blocks, clipped, line, prose
from symscope.render.signatures import compared

_EXPORTS_SHOWN, _CHANGES_SHOWN, _TYPES_SHOWN = 5, 3, 2
_BY_PRODUCTS = ("ZT", "ZG", "ZZ")


def change_lines(changes: Changes, layout: Layout, *, verbose: bool) -> Iterator[Line]:
    """`layout.verbose` lifts the limits of a screen, as a pipe does too. `verbose` also unfolds."""
    own, leaked = (_part(changes, is_leaked=is_leaked) for is_leaked in (False, True))
    yield from _soname_lines(changes)
    paths = changes.old_path, changes.new_path
    has_one_name = len(set(map(file_name, paths))) == 1
    files = " to ".join(paths if has_one_name else map(file_name, paths))
    types = f" {count(len(changes.layouts), 'type')} changed layout." if changes.layouts else ""
    yield prose((f"{files}: {_counts(*own)}, {changes.unchanged:,} unchanged.{types}", "bold"))
    yield from _export_lines("Removed", own[0], "-", "red", layout)
    yield from _signature_lines("Changed", own[1], layout)
    yield from _type_lines(changes.layouts, layout, in_full=verbose)
    yield from _export_lines("Added", own[2], "+", "green", layout)
    if verbose:
        yield from _export_lines("Removed instances of std::", leaked[0], "-", "red", layout)
        yield from _signature_lines("Changed instances of std::", leaked[1], layout)
        yield from _export_lines("Added instances of std::", leaked[2], "+", "green", layout)
    elif any(leaked):
        text = f"Instances of std:: templates, which are not the library's own API: {_counts(*leaked)}. -v lists them."
        yield from (BLANK, prose((text, "dim")))
    if check := changes.layout_check:
        sentences = [*(() if changes.layouts else agreement(check)), *gap_sentences(check, in_full=has_one_name)]
        yield from (BLANK, *map(prose, sentences)) if sentences else ()


def _part(changes: Changes, *, is_leaked: bool) -> tuple[list[Export], list[Change], list[Export]]:
    """Take one of each text, since a constructor or a destructor can have several names."""
    removed = {one.demangled: one for one in changes.removed if one.is_leaked == is_leaked}
    changed = {(one.old.demangled, one.new.demangled): one for one in changes.changed if one.old.is_leaked == is_leaked}
    added = {one.demangled: one for one in changes.added if one.is_leaked == is_leaked}
    return list(removed.values()), list(changed.values()), list(added.values())


def _counts(removed: Sequence[Export], changed: Sequence[Change], added: Sequence[Export]) -> str:
    return f"{len(removed):,} removed, {len(changed):,} changed, {len(added):,} added"


def _soname_lines(changes: Changes) -> list[Line]:
    old, new = changes.old_soname, changes.new_soname
    is_dll = (old or new or "").lower().endswith((".dll", ".pyd"))
    if old == new or (is_dll and (old or "").lower() == (new or "").lower()):
        return []
    term = "DLL name" if is_dll else "install name" if ".dylib" in f"{old}{new}" else "SONAME"
    outcome = f" Programs that were linked to the old build ask for {old}, and must be linked again." if old else ""
    return [prose((f"The {term} changed from {old or 'none'} to {new or 'none'}.", "bold red"), outcome)]


def _export_lines(title: str, exports: Sequence[Export], mark: str, style: Style, layout: Layout) -> Iterator[Line]:
    if exports:
        yield from (BLANK, line((title, "bold")))
        exports = sorted(exports, key=_is_by_product)
        texts = list(short_texts([export.demangled for export in exports[: layout.most(_EXPORTS_SHOWN)]]))
        rows = texts if layout.verbose else [clipped(text, layout.width - 4) for text in texts]
        yield from blocks(f"  {mark} ", rows, style)
        yield from _more(len(exports), layout.most(_EXPORTS_SHOWN))


def _is_by_product(export: Export) -> bool:
    """Whether no caller names it: a table, a thunk, a guard or a local. MSVC's text for each has a backquote."""
    return export.name.lstrip("_").startswith(_BY_PRODUCTS) or "`" in export.demangled


def _signature_lines(title: str, changed: Sequence[Change], layout: Layout) -> Iterator[Line]:
    if changed:
        tally = Counter(aspect for change in changed for aspect in change.aspects)
        yield BLANK
        yield prose((title, "bold"), f" ({', '.join(f'{aspect}: {n:,}' for aspect, n in tally.most_common())})")
        shown, width = changed[: layout.most(_CHANGES_SHOWN)], 10_000 if layout.verbose else layout.width
        for one in shown:
            yield from compared(("old", "new"), one.old.demangled, one.new.demangled, "", width, colour=layout.colour)
        yield from _more(len(changed), layout.most(_CHANGES_SHOWN))


def _type_lines(pairs: Sequence[LayoutPair], layout: Layout, *, in_full: bool) -> Iterator[Line]:
    yield from (BLANK, line(("Changed types", "bold"))) if pairs else ()
    for pair in pairs[: layout.most(_TYPES_SHOWN)]:
        left, right = pair.left, pair.right
        resized = f", from {left.size} to {count(right.size or 0, 'byte')}" if left.size != right.size else ""
        through = f" by way of {listed(pair.route)}" if pair.route else ""
        yield prose(f"  {left.type}{resized}", (f", in {pair.symbol}{through}", "dim"))
        yield from pair_lines(pair, layout.width, everything=in_full)
    yield from _more(len(pairs), layout.most(_TYPES_SHOWN))


def _more(total: int, shown: int | None) -> list[Line]:
    return [line((f"  and {total - shown:,} more: -v shows all", "dim"))] if shown is not None and total > shown else []
