"""The calls of a CMake listfile, with the place of each argument."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from cmake_parser import CMakeParseError, parse_raw
from cmake_parser.ast import Command as ParsedCommand

_BLOCKS = ("if", "foreach", "while", "function", "macro", "block")
_DEEPEST = 60


@dataclass(eq=False, slots=True)
class Argument:
    call: "Call"
    start: int
    end: int
    written: str

    @property
    def is_quoted(self) -> bool:
        return self.written.startswith('"')

    @property
    def bracketed(self) -> str | None:
        """The text of a `[[bracket argument]]`, in which nothing is expanded."""
        match = self.written.startswith("[") and re.fullmatch(r"(?s)\[(=*)\[(.*)\]\1\]", self.written)
        return match[2] if match else None


@dataclass(eq=False, slots=True)
class Call:
    file: str
    name: str
    """In lower case, as CMake ignores a command's."""
    start: int
    end: int
    line: int
    parent: "Call | None"
    """The `if`, `else`, `foreach` or `function` that it stands in."""
    arguments: list[Argument] = field(default_factory=list)
    body: list["Call"] = field(default_factory=list)
    branches: list["Call"] = field(default_factory=list)
    """The `elseif` and `else` of an `if`."""
    block_end: int = 0
    """Where its `endif` or `endforeach` ends. For any other call, its own end."""

    opening: "Call | None" = None
    """The `if` of an `elseif` or `else`."""

    @property
    def condition(self) -> str:
        """What a branch asks, as it is written."""
        if self.name == "else" and self.opening:
            earlier = (one for one in (self.opening, *self.opening.branches) if one.name != "else")
            return " AND ".join(f"NOT ({one.condition})" for one in earlier)
        return " ".join(one.written for one in self.arguments)

    @property
    def enclosing(self) -> list["Call"]:
        """Innermost first."""
        return [self.parent, *self.parent.enclosing] if self.parent else []


@lru_cache(maxsize=256)
def parse_listfile(path: str, text: str) -> list[Call]:
    """The calls at the top level, with the others in their bodies. None at all for a file that CMake would refuse."""
    try:
        commands = [one for one in parse_raw(text, skip_comments=True) if isinstance(one, ParsedCommand)]
    except (CMakeParseError, RecursionError):
        return []
    top: list[Call] = []
    blocks: list[Call] = []
    for command in commands:
        name, span = command.identifier.lower(), command.span
        if name.removeprefix("end") in _BLOCKS and name.startswith("end") and blocks:
            blocks.pop().block_end = span.stop
            continue
        is_branch = name in ("elseif", "else") and bool(blocks)
        parent = (blocks[-1].branches or blocks)[-1] if blocks else None
        call = Call(path, name, span.start, span.stop, command.line, blocks[-1].parent if is_branch else parent)
        call.arguments, call.block_end = _arguments(call, command, text), span.stop
        call.opening = blocks[-1] if is_branch else None
        (blocks[-1].branches if is_branch else parent.body if parent else top).append(call)
        if name in _BLOCKS:
            blocks.append(call)
        if len(blocks) > _DEEPEST:
            return []
    return top


def _arguments(call: Call, command: ParsedCommand, text: str) -> list[Argument]:
    """The parser splits `-DX="y"` in two, which is one argument to CMake."""
    spans: list[list[int]] = []
    is_open = False
    for token in (token for token in command.args if token.kind != "COMMENT"):
        is_word = token.kind in ("RAW", "QUOTED")
        if is_open and is_word and spans[-1][1] == token.span.start:
            spans[-1][1] = token.span.stop
        else:
            spans.append([token.span.start, token.span.stop])
            is_open = token.kind == "RAW"
    return [Argument(call, start, end, text[start:end]) for start, end in spans]
