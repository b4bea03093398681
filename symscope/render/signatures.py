"""Two signatures, one above the other, with the difference marked."""

import difflib
import re
from functools import lru_cache
from itertools import compress, count
from operator import ne

from symscope.model.untrusted import safe
from symscope.names.short import short_text
from symscope.render.lines import Line, Span, Style, clipped, line

_TOKEN = re.compile(r"\[abi:\w+\]|\w+(?:::)?| +|.")
_CONTEXT = 14
_MOST_TOKENS = 1500

Runs = list[tuple[str, bool]]
"""Pieces of a text, each with whether the other text lacks it."""


def compared(
    labels: tuple[str, str], wanted: str, existing: str, where: str, width: int, *, colour: bool
) -> list[Line]:
    """Without colour, a row of carets under a line does the marking."""
    texts = [safe(short_text(text)) for text in (wanted, existing)]
    if texts[0] == texts[1] or ("__cdecl" in wanted) != ("__cdecl" in existing):
        texts = [safe(short_text(text, keep_decorations=True)) for text in (wanted, existing)]
    indent = max(map(len, labels)) + 4
    sides = _runs(*texts)
    if max(map(len, texts)) > width - indent:
        sides = tuple(_within(_elided(side), width - indent) for side in sides)
    lines = []
    styles: tuple[Style, Style] = ("bold red", "bold green")
    for label, side, style in zip(labels, sides, styles, strict=True):
        spans: list[Span] = [(text, style if differs else "") for text, differs in side]
        lines.append(Line(((f"  {label}".ljust(indent), "dim"), *spans)))
        carets = "".join([("^" if marked else " ") * len(text) for text, marked in spans]).rstrip()
        if carets and not colour:
            lines.append(line(" " * indent + carets))
    return [*lines, line((f"  {'in'.ljust(indent - 2)}", "dim"), where)] if where else lines


def _runs(wanted: str, existing: str) -> tuple[Runs, ...]:
    ours, theirs = (_TOKEN.findall(text)[:_MOST_TOKENS] for text in (wanted, existing))
    start = _shared_length(ours, theirs)
    end = _shared_length(ours[start:][::-1], theirs[start:][::-1])
    head, tail = "".join(ours[:start]), "".join(ours[len(ours) - end :])
    middles = _aligned(tuple(ours[start : len(ours) - end]), tuple(theirs[start : len(theirs) - end]))
    return tuple([run for run in ((head, False), *middle, (tail, False)) if run[0]] for middle in middles)


def _shared_length(ours: list[str], theirs: list[str]) -> int:
    return next(compress(count(), map(ne, ours, theirs)), min(len(ours), len(theirs)))


@lru_cache(maxsize=1 << 12)
def _aligned(ours: tuple[str, ...], theirs: tuple[str, ...]) -> tuple[Runs, Runs]:
    """Mark the tokens between the first difference and the last. A release makes one change to many functions."""
    sides: tuple[Runs, Runs] = ([], [])
    for tag, *bounds in difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        for side, tokens in zip(sides, (ours[bounds[0] : bounds[1]], theirs[bounds[2] : bounds[3]]), strict=True):
            text = "".join(tokens)
            side.append((text, tag != "equal" and bool(text.strip())))
    return sides


def _elided(side: Runs) -> Runs:
    """Cuts the middle out of long stretches that both have, sparing the name at the start."""
    result = []
    for index, (text, differs) in enumerate(side):
        head = 3 * _CONTEXT if index == 0 else _CONTEXT
        is_long = not differs and len(text) > head + _CONTEXT + 3
        result.append((f"{text[:head]}...{text[-_CONTEXT:]}" if is_long else text, differs))
    return result


def _within(side: Runs, room: int) -> Runs:
    result: Runs = []
    for text, differs in side:
        if len(text) > room:
            return [*result, (clipped(text, max(room, 3)), differs)]
        result.append((text, differs))
        room -= len(text)
    return result
