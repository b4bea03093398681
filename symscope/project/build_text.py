"""The text of a build file, and its way back to bytes in the file's own encoding and line ends."""

import codecs
import difflib
import re

from symscope.formats.source import is_share_or_device
from symscope.libraries.optional_files import contents

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def read_text(path: str) -> str:
    """Empty for a file that cannot be read."""
    return "" if is_share_or_device(path) else decoded(contents(path))


def decoded(data: bytes) -> str:
    """With `\\n` for every line end. Bytes of a legacy code page become surrogates, so that they survive an edit."""
    return _raw_text(data).replace("\r\n", "\n")


def encoded_like(original: bytes, text: str) -> bytes:
    """Each line that is unchanged keeps its own ending, and a new one takes the file's usual."""
    raw = lines_of(_raw_text(original))
    usual = "\r\n" if 2 * sum(line.endswith("\r\n") for line in raw) > sum("\n" in line for line in raw) else "\n"
    old, new = [line.replace("\r\n", "\n") for line in raw], lines_of(text)
    lines: list[str] = []
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        lines += raw[start:end] if tag == "equal" else [line.replace("\n", usual) for line in new[new_start:new_end]]
    mark, encoding = _encoding_of(original)
    return mark + "".join(lines).encode(encoding, _errors(encoding))


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, only `\\n` ends a line, as for git."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def is_utf16(data: bytes) -> bool:
    return _encoding_of(data)[1] != "utf-8"


def _raw_text(data: bytes) -> str:
    mark, encoding = _encoding_of(data)
    whole = len(data) if encoding == "utf-8" else len(data) & ~1
    return data[len(mark) : whole].decode(encoding, _errors(encoding))


def _encoding_of(data: bytes) -> tuple[bytes, str]:
    return next(((mark, name) for mark, name in _MARKS.items() if data.startswith(mark)), (b"", "utf-8"))


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"
