"""Reads the tracking logs that MSBuild leaves in a project's `NAME.tlog` folder.

A line that begins with `^` names sources, joined by `|`. The lines under it are their command, without its program, or
the files that they read. Paths are in upper case, and those of the machine that built.
"""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from symscope.libraries.optional_files import entries
from symscope.logs import parse_command
from symscope.model.command import Command
from symscope.project.build_text import read_text

_NOT_HEADERS = (".dll", ".nls", ".mui", ".pch", ".pdb", ".idb", ".exe", ".config")


class _Record(NamedTuple):
    sources: list[str]
    lines: list[str]


def link_command(tlog_folder: str, directory: str | None = None) -> Command | None:
    """The last link that was recorded. `directory` is where it ran: the folder of the .vcxproj."""
    records = list(_records(tlog_folder, "link", "command"))
    return _command("link.exe", records[-1], directory) if records else None


def compile_command(tlog_folder: str, source: str, directory: str | None = None) -> Command | None:
    record = _record_of(source, list(_records(tlog_folder, "cl", "command")))
    return _command("cl.exe", record, directory) if record else None


def headers(tlog_folder: str, source: str) -> list[str]:
    """What the compiler read for a source, less its own DLLs and databases."""
    record = _record_of(source, list(_records(tlog_folder, "cl", "read")))
    read = (line for line in record.lines if line not in record.sources) if record else ()
    return [line for line in dict.fromkeys(read) if not line.lower().endswith(_NOT_HEADERS)]


def _records(folder: str, tool: str, kind: str) -> Iterator[_Record]:
    for name in entries(folder):
        if re.fullmatch(rf"(?i){tool}(?:\.\d+)?\.{kind}\.\d+\.tlog", name):
            for block in re.split(r"(?m)^\^", read_text(os.path.join(folder, name)))[1:]:
                sources, *lines = block.split("\n")
                yield _Record(sources.split("|"), list(filter(None, lines)))


def _command(program: str, record: _Record, directory: str | None) -> Command | None:
    return parse_command(" ".join([program, *record.lines]), directory=directory)


def _record_of(source: str, records: list[_Record]) -> _Record | None:
    """The latest record whose source has the longest ending in common with this one."""
    wanted = _backwards(source)

    def likeness(record: _Record) -> int:
        return max(sum(takewhile(bool, map(eq, wanted, _backwards(one)))) for one in record.sources)

    best = max(reversed(records), key=likeness, default=None)
    return best if best and likeness(best) else None


def _backwards(path: str) -> list[str]:
    return re.split(r"[\\/]", path.upper())[::-1]
