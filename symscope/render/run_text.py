"""What `run --fix` changed, or why it changed nothing."""

import os
from collections.abc import Iterator

from symscope.model.phrases import count, listed
from symscope.model.run import MOST_ROUNDS, Leftover, RunResult, Setback
from symscope.model.shell import shell_line
from symscope.model.untrusted import safe
from symscope.render.lines import BLANK, Line, Style, clipped, line, prose
from symscope.render.patch_text import patch_lines

_LONGEST_SUMMARY = 600
_LONGEST_NAME = 160
_ENDINGS = {
    "no-cure": "No patch made the command pass.",
    "out-of-rounds": f"The command still failed after {MOST_ROUNDS} rounds.",
    "interrupted": "The run was interrupted.",
    "refused": "The run could not go on.",
}


def success_lines(result: RunResult) -> Iterator[Line]:
    for finding in result.cured:
        style: Style = "bold green" if finding.confidence == "proved" else "bold yellow"
        summary = clipped(finding.summary, _LONGEST_SUMMARY)
        yield prose((f"{finding.cause} ({finding.confidence})", style), f": {summary}")
    yield from [BLANK] if result.cured else []
    yield from patch_lines(result.report.fix.patch or "")
    yield BLANK
    yield prose((success_sentence(result), "bold"))


def success_sentence(result: RunResult) -> str:
    return (
        f"Changed {count(len(result.changed), 'file')}, and the {'build' if result.is_build else 'command'} now passes."
    )


def setback_sentences(setback: Setback, *, has_patch: bool) -> str:
    """To follow the report, which shows the best patch. Names are in backticks, so that Markdown keeps them text."""
    ending = _ENDINGS[setback.ending]
    if setback.is_left_in_place:
        return f"{ending} A file that the warning names may still hold a patch."
    if not setback.was_tried:
        return f"{ending} The patch above was not kept." if has_patch else ending
    left = listed("`" + clipped(text, _LONGEST_NAME).replace("`", "'") + "`" for text in setback.left_failing)
    failure = f" on {left}" if left else ", though with no link or load error"
    return safe(f"{ending} The patch above was tried and taken back: with it, the command still failed{failure}.")


def leftover_lines(leftover: Leftover, *, windows: bool) -> Iterator[Line]:
    """The commands have whole paths, so that they work from any folder."""
    copy, delete = (["copy"], ["del"]) if windows else (["cp"], ["rm"])
    commands = [[*copy, *pair] for pair in leftover.copies] + [[*delete, path] for path in leftover.created]
    if commands:
        root = os.path.dirname(leftover.folder)
        paths = [*(path for _, path in leftover.copies), *leftover.created]
        names = listed((os.path.relpath(path, root) for path in paths), most=10)
        yield line(f"symscope: warning: an earlier `run --fix` did not finish, and left {names} changed.")
        yield line("  To restore the originals, and lose any edit made to these files since, run:")
        yield from (line("    " + shell_line(words, windows=windows)) for words in commands)
        yield line("  Clean the build too, since it may hold what was built with the patch.")
    elif leftover.is_understood:
        yield line("symscope: warning: an earlier `run --fix` did not finish, but every file is as it was.")
    else:
        yield line(f"symscope: warning: {leftover.folder} is where `run --fix` saves originals.")
    if not leftover.is_understood:
        yield line("  The folder has things that symscope did not put there: look at them first.")
    then = "Then, or to keep the files as they are, delete" if commands else "Delete"
    yield line(f"  {then} the folder{' ' + leftover.folder if windows else ':'}")
    if not windows:
        yield line("    " + shell_line(["rm", "-r", leftover.folder], windows=False))
