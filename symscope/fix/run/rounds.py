"""The loop of `run --fix`: patch, run the command again, and back out unless it ends up passing.

A failure is a layer, and its diagnosis offers rival attempts, best first. Each round writes one attempt, on top of
the changes that led to its layer, and runs the command.

- If the command passes, the search is over.
- If it gets further, its new failure is the next layer, and that layer's attempts come first.
- Otherwise the next attempt takes its place. A layer with none left gives way to the layer before it.

Every patch is made afresh from the original files, so backing out is no step of its own, and the same bytes are
never tried twice. A patch that works is then tried without each change that another may have made needless.

The journal saves each original before its first write. Whatever ends the loop, short of a pass, restores them.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from symscope.fix.patching import BuildChange, Patched, patched
from symscope.fix.run.cured import cured_findings
from symscope.fix.run.interrupts import Interrupted
from symscope.fix.run.journal import Journal
from symscope.fix.run.leftovers import leftover_in
from symscope.fix.run.locks import Locks
from symscope.fix.run.outdating import outdate
from symscope.fix.run.typed_command import Layer, TypedCommand
from symscope.fix.unified_diff import from_here, unified_diff
from symscope.model.errors import SymscopeError
from symscope.model.failure import LOADERS
from symscope.model.phrases import listed
from symscope.model.report import Report
from symscope.model.run import MOST_ROUNDS, MOST_TRIALS, Ending, Leftover, RunResult, Setback


class _Candidate(NamedTuple):
    changes: tuple[BuildChange, ...]
    patch: Patched
    layers: tuple[Layer, ...]
    """The failures that it answers, in order."""


class _Miss(NamedTuple):
    """A patch that was tried, and with which the command still failed."""

    layers_cured: int
    patch: Patched
    left: Layer


class _GivenUpError(Exception):
    def __init__(self, ending: Ending) -> None:
        self.ending = ending


def fix_in_rounds(
    command: TypedCommand, locks: Locks, first: Layer, status: int, show_leftover: Callable[[Leftover], None]
) -> RunResult:
    """Go on from the command's first failure, which had this status."""
    journal = Journal(locks)
    loop = _Loop(command, journal, show_leftover)
    ending: Ending = "no-cure"
    working = None
    try:
        if working := loop.search((), (first,)):
            return loop.keep(loop.smallest(working))
    except Interrupted:
        ending = "interrupted"
    except _GivenUpError as error:
        ending = error.ending
    except SymscopeError as error:
        ending = "refused"
        # The restore below has more to say of a file that was edited.
        if not journal.edited():
            command.tell("warning", str(error))
    finally:
        for sentence in (unrestored := journal.restore()):
            command.tell("warning", sentence)
        outdate(loop.on_disk)
    status = command.interrupts.status if command.interrupts.received else status
    if working or not loop.misses:
        report = _with_patch(first.report, working.patch) if working else first.report
        return RunResult(status, report, command.rounds, setback=Setback(ending, is_left_in_place=bool(unrestored)))
    best = max(loop.misses, key=lambda miss: miss.layers_cured)
    left = tuple(dict.fromkeys(symptom.text for symptom in best.left.symptoms.every))
    setback = Setback(ending, True, left, bool(unrestored))
    return RunResult(status, _with_patch(first.report, best.patch), command.rounds, setback=setback)


class _Loop:
    def __init__(self, command: TypedCommand, journal: Journal, show_leftover: Callable[[Leftover], None]) -> None:
        self.misses: list[_Miss] = []
        self.on_disk: tuple[BuildChange, ...] = ()
        """The changes that are written, and not yet kept."""
        self._command, self._journal, self._show_leftover = command, journal, show_leftover
        self._tried: list[dict[str, bytes]] = [{}]

    def search(self, kept: tuple[BuildChange, ...], layers: tuple[Layer, ...]) -> _Candidate | None:
        """The first patch that passes, among those that add to `kept` an attempt of the last layer."""
        for attempt in layers[-1].attempts:
            candidate = self._candidate((*kept, *attempt), layers)
            if candidate.patch.after in self._tried:
                continue
            if self._command.rounds >= MOST_ROUNDS:
                raise _GivenUpError("out-of-rounds")
            self._tried.append(candidate.patch.after)
            self._write(candidate)
            stamps = [_stamp(change) for change in attempt]
            self._announce(attempt, candidate.patch)
            finished = self._command.run()
            if finished.status == 0:
                return candidate
            if finished.lost_reader:
                raise _GivenUpError("interrupted")
            layer = self._command.layer_of(finished, beyond=layers[-1].symptoms)
            is_further = layer.symptoms.improve_on(layers[-1].symptoms)
            # With no error at all, only a new output tells a failed test from a build file that no longer parses.
            has_linked = not layer.symptoms.every and any(map(_is_rewritten, attempt, stamps))
            self.misses.append(_Miss(len(layers) - 1 + (is_further or has_linked), candidate.patch, layer))
            if is_further and (working := self.search(candidate.changes, (*layers, layer))):
                return working
        return None

    def smallest(self, working: _Candidate) -> _Candidate:
        """Drop each change without which its target is built again and the command passes."""
        on_disk = working
        for change in _doubtful(working)[:MOST_TRIALS]:
            if len(_doubtful(working)) < 2 or self._journal.edited():
                break
            smaller = self._candidate(tuple(one for one in working.changes if one is not change), working.layers)
            if smaller.patch.after == working.patch.after or smaller.patch.after in self._tried:
                continue
            self._tried.append(smaller.patch.after)
            self._write(on_disk := smaller)
            stamp = _stamp(change)
            self._command.tell("note", f"checking quietly whether a change to {change.target.name} is needed")
            if self._command.run(quietly=True).status == 0 and _is_rewritten(change, stamp):
                working = smaller
        if on_disk is not working:
            self._write(working)
            if self._command.run(quietly=True).status != 0:
                raise SymscopeError("the command passed with the patch once, but not a second time")
        return working

    def keep(self, working: _Candidate) -> RunResult:
        self._command.interrupts.check()
        for path in self._journal.edited():
            self._command.tell("warning", f"{from_here(path)}: was edited after it was patched, so it is left alone")
        self._journal.keep()
        self.on_disk = ()
        return RunResult(
            0,
            _with_patch(working.layers[0].report, working.patch),
            self._command.rounds,
            tuple(map(from_here, sorted(working.patch.after))),
            cured_findings(working.layers, working.changes),
            any(target.tool not in LOADERS for layer in working.layers for target in layer.report.targets),
        )

    def _candidate(self, changes: tuple[BuildChange, ...], layers: tuple[Layer, ...]) -> _Candidate:
        """Lock the project, and only then read it."""
        roots = [os.path.realpath(change.project.root) for change in changes]
        for root in self._journal.claim(roots):
            if leftover := leftover_in(root):
                self._show_leftover(leftover)
                raise _GivenUpError("refused")
        with self._command.interrupts.allowed():
            patch = patched(changes, self._journal.originals)
        return _Candidate(tuple(change for change in changes if change not in patch.refused), patch, layers)

    def _write(self, candidate: _Candidate) -> None:
        self._command.interrupts.check()
        self._journal.write(candidate.patch.before, candidate.patch.after)
        outdate(set(self.on_disk) ^ set(candidate.changes))
        self.on_disk = candidate.changes

    def _announce(self, attempt: tuple[BuildChange, ...], patch: Patched) -> None:
        targets, files = listed(change.target.name for change in attempt), listed(map(from_here, sorted(patch.after)))
        number = f"round {self._command.rounds + 1} of at most {MOST_ROUNDS}"
        self._command.tell("note", f"{number}: trying a fix for {targets}, with {files} patched")


def _doubtful(candidate: _Candidate) -> list[BuildChange]:
    """A source that defines a missing symbol is always needed. Any other change may be covered by a later one."""
    return [change for change in candidate.changes if not change.only_adds_sources]


def _stamp(change: BuildChange) -> tuple[int, int] | None:
    try:
        status = os.stat(change.target.output or "")
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ino


def _is_rewritten(change: BuildChange, earlier: tuple[int, int] | None) -> bool:
    return _stamp(change) not in (None, earlier)


def _with_patch(report: Report, patch: Patched) -> Report:
    return replace(report, fix=replace(report.fix, patch=unified_diff(patch.before, patch.after)))
