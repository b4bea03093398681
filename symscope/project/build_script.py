"""The text of a crate's build.rs: its `main`, its string literals, and the C and C++ files that they name."""

import os
import re
from typing import NamedTuple

from symscope.libraries.optional_files import is_local_file

_TOKEN = re.compile(r"""//.*|/\*|\bb?r(#*)"|"(?:[^"\\]|\\[\s\S])*"?|'(?:[^'\\]|\\.[^'\n]{0,8})'""")
_NATIVE_SOURCE = re.compile(r"[^\s=]+\.(?:c|cc|cpp|cxx|cu|m|mm|s|S)")
_MAIN = re.compile(r"\bfn\s+main\s*\(\s*\)[^{;]{0,400}\{")


class StringLiteral(NamedTuple):
    start: int
    end: int
    text: str
    """As written between its quotes."""


class BuildScript:
    def __init__(self, text: str) -> None:
        self.text = text
        self.literals: list[StringLiteral] = []
        parts, position = [], 0
        while token := _TOKEN.search(text, position):
            start, end = token.start(), _token_end(text, token)
            is_comment = token[0].startswith("/")
            if not is_comment and not token[0].startswith("'"):
                self.literals.append(StringLiteral(start, end, text[start:end].partition('"')[2].rpartition('"')[0]))
            parts += [text[position:start], re.sub(r".", " " if is_comment else '"', text[start:end])]
            position = end
        self.code = "".join([*parts, text[position:]])
        """With spaces for each comment and quotes for each literal, so that offsets are those of `text`."""

    def main_bodies(self) -> list[tuple[int, int]]:
        """The offsets of the braces. Two are enough to show that `#[cfg]` chooses among several."""
        found = [match.end() - 1 for match, _ in zip(_MAIN.finditer(self.code), range(2), strict=False)]
        return [(start, end) for start in found if (end := self.closing(start)) is not None]

    def closing(self, opening: int) -> int | None:
        depth = 0
        for bracket in re.compile(r"[][(){}]").finditer(self.code, opening):
            depth += 1 if bracket[0] in "([{" else -1
            if not depth:
                return bracket.start()
        return None

    def sources(self, folder: str) -> dict[str, StringLiteral]:
        """By path. A build script runs in its package's folder."""
        named = (literal for literal in self.literals if _NATIVE_SOURCE.fullmatch(literal.text))
        paths = {os.path.normpath(os.path.join(folder, literal.text)): literal for literal in named}
        return {path: one for path, one in paths.items() if is_local_file(path)}

    def computes_sources(self) -> bool:
        """Whether it gives `cc::Build` anything but literals, or has another build system compile."""
        computed = r'\.files?\s*\((?!\s*&?(?:vec!)?\[?[\s",]*\]?\s*\))|\b(?:cmake|autotools)::|\bCommand::new\b'
        return re.search(computed, self.code) is not None


def _token_end(text: str, token: re.Match[str]) -> int:
    if token[1] is not None:
        end = text.find(f'"{token[1]}', token.end())
        return end + 1 + len(token[1]) if end >= 0 else len(text)
    if token[0] != "/*":
        return token.end()
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(text, token.start()):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(text)
