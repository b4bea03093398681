"""Writes to the terminal: in colour when a person is looking, and in whatever code page it has.

rich is imported only where it draws, since it would add a tenth or more to a piped run.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from typing import TextIO

from symscope.model.report import Skipped
from symscope.model.untrusted import safe
from symscope.render.lines import Line

_OnProgress = Callable[[int, int], None]

# Enough to make few writes, and few enough that a long list is never copied whole.
_PIECES_PER_WRITE = 200
_PIPED_WIDTH = 120
_SECONDS_BEFORE_BAR = 0.75
_SKIPPED_SHOWN = 3


def is_terminal() -> bool:
    return sys.stdout.isatty()


def has_colour() -> bool:
    return is_terminal() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def width() -> int:
    return max(shutil.get_terminal_size().columns, 40) if is_terminal() else _PIPED_WIDTH


def write(pieces: Iterable[str], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    pending = iter(pieces)
    while batch := list(islice(pending, _PIECES_PER_WRITE)):
        stream.write(_encodable("".join(batch), encoding))


def _encodable(text: str, encoding: str) -> str:
    """Characters that a code page lacks become escapes rather than errors, with a warning."""
    written = text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)
    if written != text and not _is_unicode(encoding):
        _warn_of_escapes(encoding)
    return written


def warn_of_code_page(text: str) -> None:
    """Windows gives a pipe one code page, and its shells read what they capture in another."""
    encoding = sys.stdout.encoding or "utf-8"
    if sys.platform == "win32" and not _is_unicode(encoding) and not _encodable(text, encoding).isascii():
        complain(
            "warning", f"this is written in {encoding}, and a shell that captures it may misread what is not ASCII"
        )


def _is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith(("utf", "cp65001"))


@cache
def _warn_of_escapes(encoding: str) -> None:
    cure = "set PYTHONIOENCODING=utf-8 before you copy a name from it"
    complain("warning", f"{encoding} lacks characters of this output, so they are written as escapes: {cure}")


def show(lines: Iterable[Line]) -> None:
    """Write styled lines: drawn on a terminal, and as plain text anywhere else."""
    if not is_terminal():
        write(line.text + "\n" for line in lines)
        return
    from symscope.cli.terminal import draw

    draw(lines, _encodable, colour=has_colour())


def complain(kind: str, message: str) -> None:
    sys.stdout.flush()
    write([f"symscope: {kind}: {safe(message)}\n"], sys.stderr)


def warn_of(warnings: Sequence[str], skipped: Sequence[Skipped], *, verbose: bool) -> None:
    shown = skipped[: None if verbose else _SKIPPED_SHOWN]
    for message in (*warnings, *(f"skipped {one.path}: {one.reason}" for one in shown)):
        complain("warning", message)
    if len(shown) < len(skipped):
        complain("warning", f"skipped {len(skipped) - len(shown)} more: -v lists them")


@contextmanager
def progress_bar() -> Iterator[_OnProgress | None]:
    """Give a progress callback if standard error is a terminal. The bar appears only once a search proves slow."""
    began = time.monotonic()
    update: _OnProgress | None = None
    with ExitStack() as cleanup:

        def on_progress(done: int, total: int) -> None:
            nonlocal update
            if update is None and time.monotonic() - began > _SECONDS_BEFORE_BAR:
                update = cleanup.enter_context(_drawn_bar())
            if update is not None:
                update(done, total)

        yield on_progress if sys.stderr.isatty() else None


@contextmanager
def _drawn_bar() -> Iterator[_OnProgress]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    columns = ("Reading libraries", BarColumn(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("")
        yield lambda done, total: bar.update(task, completed=done, total=total)
