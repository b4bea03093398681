"""The command line with its attempts taken from `plan.json`, so that a test decides what the loop is offered.

The plan gives, for an unresolved symbol, rival attempts. An attempt is a list of changes, and a change is
`[file, line to append]` or `[file, line to append, the target's output]`. The report is the real one.
`BEFORE_RENAME` may hold Python to run just before a build file is renamed into place, with its path as `target`.
"""

import json
import os
import signal
from pathlib import Path
from typing import NamedTuple

from symscope.cli import main
from symscope.fix import resolving
from symscope.fix.patching import Patched
from symscope.fix.run import rounds
from symscope.model.project import BuildTarget
from symscope.model.report import Fix
from symscope.project.base import Project

ROOT = Path(os.environ.get("PROJECT_ROOT", ".")).resolve()
PROJECT = Project(str(ROOT), str(ROOT), [])
real_examine, real_replace = resolving.examine, os.replace


class Appending(NamedTuple):
    path: str
    line: str
    target: BuildTarget
    project: Project = PROJECT
    fix: Fix = Fix()
    needs_recompiling: bool = False
    only_adds_sources: bool = False


def appending(name, line, output="app"):
    return Appending(str(ROOT / name), line, BuildTarget(output, "program", str(ROOT / name), str(ROOT / output)))


def examine(failure, options):
    report = real_examine(failure, options._replace(discover=False)).report
    plan = json.loads((ROOT / "plan.json").read_text())
    offered = [attempt for symbol in report.symbols for attempt in plan.get(symbol.name, [])]
    return report, [tuple(appending(*change) for change in attempt) for attempt in offered]


def patched(changes, originals):
    before, after = {}, {}
    for change in changes:
        path = Path(change.path)
        before[change.path] = originals.get(change.path, path.read_bytes() if path.exists() else b"")
        after[change.path] = after.get(change.path, before[change.path]) + change.line.encode() + b"\n"
    return Patched(before, after, {})


def replace(source, target):
    if ".symscope-originals" not in target:
        exec(os.environ.get("BEFORE_RENAME", ""), {"os": os, "signal": signal, "target": target})
    real_replace(source, target)


if __name__ == "__main__":
    resolving.examine, rounds.patched, os.replace = examine, patched, replace
    main()
