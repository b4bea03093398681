"""A patch as the unified diff that `git apply` takes."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping

from symscope.project.build_text import decoded, is_utf16, lines_of


def unified_diff(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> str:
    """With paths from the current folder. Encoded as UTF-8 with `surrogateescape`, it has the files' own bytes."""
    return "".join(line for path in sorted(after) for line in _file_diff(path, before[path], after[path]))


def from_here(path: str) -> str:
    """A real path, as seen from the current folder. One on another drive stays whole."""
    is_reachable = os.path.splitdrive(path)[0].lower() == os.path.splitdrive(os.path.realpath("."))[0].lower()
    return (os.path.relpath(path, os.path.realpath(".")) if is_reachable else path).replace(os.sep, "/")


def _file_diff(path: str, old: bytes, new: bytes) -> Iterator[str]:
    name = from_here(path)
    yield f"--- {_quoted('a/' + name) if old else '/dev/null'}\n+++ {_quoted('b/' + name)}\n"
    for line in list(difflib.unified_diff(_lines(old), _lines(new), n=2))[2:]:
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def _lines(data: bytes) -> list[str]:
    return lines_of(decoded(data) if is_utf16(data) else data.decode("utf-8", "surrogateescape"))


def _quoted(name: str) -> str:
    """As git writes a name: in C's quotes if it has odd characters, and before a tab if it has a space."""
    odd = r'[\x00-\x1f"\\\x7f]'
    if re.search(odd, name):
        return '"' + re.sub(odd, lambda match: f"\\{ord(match[0]):03o}", name) + '"'
    return name + "\t" * (" " in name)
