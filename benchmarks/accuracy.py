"""Breaks real projects in one way at a time, and counts how often `symscope run --fix` cures them."""

import argparse
import json
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks import scoring
from benchmarks.breaks import Break, breaks_of, declared_libraries, drawn
from benchmarks.checkout import Checkout
from benchmarks.real_projects import PROJECTS, RealProject

GOAL = 0.9


class Trial(NamedTuple):
    project: RealProject
    made: Break
    outcome: str
    """How the broken build ends. Only one that fails to link, or to load, is counted."""
    miss: str = ""
    """Why it is not cured."""
    wrong_proofs: tuple[str, ...] = ()
    is_restored: bool = False
    """The patch brings back the very word that was taken out."""
    is_damaged: bool = False
    """The command failed, and a file is not as it was."""

    @property
    def counts(self) -> bool:
        return self.outcome == "fails to link"


def trials_of(project: RealProject, options: argparse.Namespace) -> list[Trial]:
    checkout = Checkout(project)
    built = set(checkout.built_libraries.values())
    built.update(name for file in project.files for name in declared_libraries(checkout.text_of(file)))
    breaks = [one for file in project.files for one in breaks_of(project.name, file, checkout.text_of(file), built)]
    trials: list[Trial] = []
    for one in drawn(list(filter(checkout.is_evaluated, breaks)), f"{options.seed}:{project.name}"):
        if sum(trial.counts for trial in trials) == project.breaks:
            break
        if not f"{one.name}:".startswith(f"{options.only or project.name}:"):
            continue
        checkout.make(one)
        trial = Trial(project, one, checkout.outcome())
        if trial.counts and not options.list:
            trial = scored(trial, checkout, shows_output=options.keep)
        trials.append(trial)
        status = trial.outcome if options.list or not trial.counts else trial.miss or "cured"
        print(f"{one.name}: {status}", file=sys.stderr, flush=True)
    if options.keep and trials:
        checkout.make(trials[-1].made)
        print(f"Left broken: cd {shlex.quote(str(checkout.folder))} && {shlex.join(project.command)}", file=sys.stderr)
    return trials


def scored(trial: Trial, checkout: Checkout, *, shows_output: bool) -> Trial:
    before = checkout.contents()
    done = checkout.run(
        [sys.executable, "-m", "symscope", "run", "--fix", "--format", "json", "--", *trial.project.command]
    )
    changed = {name for name, data in checkout.contents().items() if data != before[name]}
    trial = trial._replace(is_damaged=bool(done.returncode and changed))
    if shows_output:
        print(done.stderr, done.stdout, file=sys.stderr)
    try:
        report = json.loads(done.stdout)
    except json.JSONDecodeError:
        return trial._replace(miss=f"no report: {done.stderr.strip().rpartition(chr(10))[2]}")

    patch, change = report["fix"]["patch"] or "", trial.made.change
    if done.returncode:
        first = next((f"{one['cause']} ({one['confidence']}): {one['summary']}" for one in report["findings"]), "none")
        miss = f"still fails, {'with' if patch else 'without'} a patch; first finding: {first}"
    elif not (miss := scoring.patch_fault(patch, changed | set(report["run"]["changed"]))):
        checkout.remove_linked()
        miss = "" if checkout.outcome() == "builds" else "passed, but a fresh link fails"
    own = set(checkout.built_libraries.values())
    wrong = tuple(scoring.wrong_proofs(change, report, checkout.definitions, own, checkout.folder))
    return trial._replace(miss=miss, wrong_proofs=wrong, is_restored=not miss and scoring.restores(change, patch))


def print_table(title: str, trials: Sequence[Trial], key: Callable[[Trial], str], *, is_scored: bool) -> None:
    columns = [title, "breaks", *(["cured", "same word", "wrong `proved`"] if is_scored else [])]
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    rows = {name: [trial for trial in trials if key(trial) == name] for name in map(key, trials)} | {"all": trials}
    for name, some in rows.items():
        scores = zip(*((not one.miss, one.is_restored, bool(one.wrong_proofs)) for one in some), strict=True)
        print(f"| {' | '.join(map(str, [name, len(some), *map(sum, scores)][: len(columns)]))} |")


def print_faults(trials: Sequence[Trial]) -> None:
    for trial in trials:
        faults = [trial.miss, *(f"wrong `proved`: {one}" for one in trial.wrong_proofs)]
        if faults := [fault for fault in (*faults, "a file is not as it was" * trial.is_damaged) if fault]:
            print(f"\n--only {shlex.quote(trial.made.name)}", *faults, sep="\n    ")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="NAME", default="", help="a project, PROJECT:KIND, or one break's full name")
    parser.add_argument("--keep", action="store_true", help="show symscope's output, and leave the last break on disk")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--list", action="store_true", help="only make the breaks, and see that they fail")
    parser.add_argument("--jobs", type=int, default=2, help="how many projects to work on at once")
    options = parser.parse_args()
    projects = [project for project in PROJECTS if options.only.partition(":")[0] in ("", project.name)]
    with ThreadPoolExecutor(options.jobs) as pool:
        tried = [trial for some in pool.map(lambda project: trials_of(project, options), projects) for trial in some]
    if not (trials := [trial for trial in tried if trial.counts]):
        parser.error("no break of that name fails to link")

    print_table("project", trials, lambda one: f"{one.project.name} ({one.project.system})", is_scored=not options.list)
    print_table("break", trials, lambda one: one.made.change.kind, is_scored=not options.list)
    outcomes = Counter(trial.outcome for trial in tried)
    print(f"\nNot counted: {outcomes['builds']} that still build, and {outcomes['fails earlier']} that fail earlier.")
    if options.list:
        return 0
    print_faults(trials)
    cured, wrong = sum(not trial.miss for trial in trials), sum(bool(trial.wrong_proofs) for trial in trials)
    print(f"\nCured {cured} of {len(trials)} ({cured / len(trials):.1%}), and {wrong} had a wrong `proved`.")
    return int(cured < GOAL * len(trials) or wrong > 0 or any(trial.is_damaged for trial in trials))


if __name__ == "__main__":
    sys.exit(main())
