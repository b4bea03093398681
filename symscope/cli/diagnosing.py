"""The commands `resolve`, `flags` and `check`."""

import sys
from typing import Any, get_args

import click

from symscope import api
from symscope.cli import console, options
from symscope.model.report import FlagStyle, Report
from symscope.model.untrusted import safe
from symscope.render.json_form import Json, dumps, report_json
from symscope.render.lines import Layout
from symscope.render.markdown import markdown
from symscope.render.report_text import report_lines

_logs = click.argument("logs", metavar="[LOG]...", nargs=-1, type=options.PATH)


@click.command(short_help="Diagnose a build log or a loader's error.")
@_logs
@options.search_options
@options.build_dir
@options.output_format("markdown")
@options.verbose
def resolve(logs: tuple[str, ...], output: str, verbose: bool, **search: Any) -> int:
    """Say why a link or a load failed, and how to fix it.

    LOG is a build's output as it was saved or pasted, or a list of symbols, one a line. With `-` or a pipe, it is
    standard input.

    \b
    Examples:
      symscope resolve errors.txt --libs libtorch/
      cmake --build build 2>&1 | symscope resolve
      python train.py 2>&1 | symscope resolve --format markdown
    """
    report = _resolved(logs, search)
    print_report(report, output, verbose)
    return 0 if report.explained else 1


@click.command(short_help="Print only the fix, for one build tool.")
@_logs
@options.search_options
@options.build_dir
@click.option(
    "--style",
    type=click.Choice(get_args(FlagStyle)),
    help="By default, the log's own toolchain.",
)
@options.output_format()
def flags(logs: tuple[str, ...], style: Any, output: str, **search: Any) -> int:
    """Print only the flags that fix a log, ready to paste. Steps that are not flags go to standard error.

    \b
    Examples:
      symscope flags errors.txt --libs libtorch/
      symscope flags errors.txt --libs libtorch/ --style cmake
      symscope flags errors.txt --style patch | git apply
    """
    report = _resolved(logs, search)
    from symscope.fix.styles import caveats_on_style, notes_on_style

    text = api.flags(report, style)
    console.warn_of([*report.warnings, *caveats_on_style(report, style)], report.skipped, verbose=False)
    if output == "json":
        console.write(dumps({"style": style, "text": text, "fix": report_json(report)["fix"]}))
    elif style == "patch":
        _print_patch(report)
    else:
        console.write([text + "\n"] if text else [])
        console.warn_of_code_page(text)
        for sentence in (*(action.sentence for action in report.fix.actions), *notes_on_style(report, style)):
            console.complain("note", sentence.replace("\n", " "))
    if not report.explained:
        console.complain(
            "warning",
            "not everything is explained: see `symscope resolve`"
            if report.findings
            else "no error was found in this log",
        )
    return 0 if report.explained else 1


@click.command(short_help="Say whether a binary will load, and if not why.")
@click.argument("binaries", metavar="[BINARY]...", nargs=-1, type=options.PATH)
@options.search_options
@click.option("--gpu", metavar="ARCH", help="Also ask whether the GPU code runs on this GPU: sm_90, 9.0 or H100.")
@click.option("--layouts", is_flag=True, help="Also compare the types that cross between the files. Needs -g.")
@options.output_format("markdown")
@options.verbose
def check(binaries: tuple[str, ...], layouts: bool, output: str, verbose: bool, **search: Any) -> int:
    """Follow the loader's rules, without loading anything, and report all that is missing at once.

    BINARY is a program, library, Python extension or wheel for any system. For objects and static libraries, this
    reports what would stay unresolved. --libs counts as on the search path. With --python and no
    BINARY, it checks every native file of that environment.

    \b
    Examples:
      symscope check my_ext.cpython-311-x86_64-linux-gnu.so
      symscope check app.exe --libs libtorch/lib -v
      symscope check dist/my_ext-1.0-cp311-cp311-win_amd64.whl
      symscope check app --gpu sm_90
      symscope check --layouts build/app
      symscope check --python .venv
    """
    if not binaries and search["python"] is None:
        raise click.UsageError("give a file to check, or a whole environment with --python")
    with console.progress_bar() as progress:
        report = api.check(options.expanded(binaries), layouts=layouts, progress=progress, **search)
    print_report(report, output, verbose, checking=True)
    return 1 if report.findings else 0


def _resolved(logs: tuple[str, ...], search: dict[str, Any]) -> Report:
    if (sys.stdin is None and "-" in (logs or "-")) or (not logs and sys.stdin.isatty()):
        raise click.UsageError("give a log file, pipe one in, or pass - to paste one")
    sources = [sys.stdin.buffer if log == "-" else log for log in options.expanded(logs or ["-"])]
    with console.progress_bar() as progress:
        return api.resolve(sources, progress=progress, **search)


def _print_patch(report: Report) -> None:
    """A pipe gets the files' own bytes, which `git apply` needs. A terminal gets them made safe to show."""
    patch = report.fix.patch or ""
    if console.is_terminal():
        console.write(safe(row.removesuffix("\r")) + "\n" for row in patch.split("\n")[:-1])
    else:
        sys.stdout.buffer.write(patch.encode("utf-8", "surrogateescape"))
    if not patch and report.findings:
        console.complain("note", "there is no patch: no project was found, or its build files cannot take this fix")
    for step in report.fix.beside_patch if patch else report.fix.steps:
        console.complain("note", step.sentence.replace("\n", " "))


def print_report(
    report: Report, output: str, verbose: bool, *, checking: bool = False, extra_json: Json | None = None
) -> None:
    console.warn_of(report.warnings, report.skipped, verbose=verbose)
    if output == "json":
        console.write(dumps(report_json(report) | (extra_json or {})))
    elif output == "markdown":
        console.write([markdown(report, checking=checking)])
    else:
        console.show(report_lines(report, Layout(verbose, console.width(), console.has_colour()), checking=checking))
