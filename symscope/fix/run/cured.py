"""Picks the findings that a kept patch answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symscope.fix.patching import BuildChange
from symscope.fix.run.typed_command import Layer
from symscope.model.edit import Edit
from symscope.model.report import Finding


def cured_findings(layers: Sequence[Layer], changes: Sequence[BuildChange]) -> tuple[Finding, ...]:
    """Those of every layer, each once, and as sure as they were: a link that passes proves no claim."""
    made = {_plain(edit) for change in changes for edit in change.fix.edits}
    found: dict[tuple[str, str], Finding] = {}
    for layer, following in zip(layers, [*layers[1:], Layer()], strict=True):
        still_missing = {symbol.name for symbol in following.report.symbols}
        for finding in _answered(layer, made):
            if _is_made(finding, made) or not finding.symbols or not still_missing.issuperset(finding.symbols):
                found.setdefault((finding.cause, finding.summary), finding)
    return tuple(found.values())


def _answered(layer: Layer, made: set[Edit]) -> Iterator[Finding]:
    """Each finding or, where the patch follows a rival claim on its symbols, that rival."""
    followed = [one for one in layer.report.alternatives if _is_made(one, made)]
    for finding in layer.report.findings:
        rivals = [
            one for one in followed if set(one.symbols) & set(finding.symbols) or not one.symbols + finding.symbols
        ]
        if rivals and not _is_made(finding, made):
            yield from rivals
        elif finding.cause != "unknown":
            yield finding


def _is_made(finding: Finding, made: set[Edit]) -> bool:
    return any(_plain(edit) in made for edit in finding.fix.edits)


def _plain(edit: Edit) -> Edit:
    """Without its condition, which an attempt has settled."""
    return replace(edit, when=None, is_default=False)
