"""Decides the condition of a CMake `if`, where the text and the cache are enough."""

import re
from collections.abc import Callable, Sequence

UNKNOWN = "\0"
"""Stands in a value for what only running CMake would give."""

Lookup = Callable[[str], str | None]
"""A variable's value: None if it is surely not set."""

_TRUE = re.compile(r"(?i)on|yes|true|y|0*[1-9]\d*")
_FALSE = re.compile(r"(?i)|0|off|no|false|n|ignore|(?:.*-)?notfound")


def decide(words: Sequence[str], lookup: Lookup) -> bool | None:
    """None where it cannot be told."""
    stack: list[list[str]] = [[]]
    for word in words:
        if word == "(":
            stack.append([])
        elif word == ")" and len(stack) > 1:
            inner = _flat(stack.pop(), lookup)
            stack[-1].append(UNKNOWN if inner is None else str(int(inner)))
        else:
            stack[-1].append(word)
    return _flat(stack[0], lookup)


def _flat(words: Sequence[str], lookup: Lookup) -> bool | None:
    """CMake gives AND and OR one precedence, from left to right."""
    result: bool | None = False
    operator, term = "OR", []
    for word in [*words, "OR"]:
        if word not in ("AND", "OR"):
            term.append(word)
            continue
        sides, decisive = (result, _term(term, lookup)), operator == "OR"
        result = decisive if decisive in sides else None if None in sides else not decisive
        operator, term = word, []
    return result


def _term(words: Sequence[str], lookup: Lookup) -> bool | None:
    match words:
        case ["NOT", *rest] if "NOT" not in rest:
            inner = _term(rest, lookup)
            return None if inner is None else not inner
        case [word]:
            value = word if _TRUE.fullmatch(word) or _FALSE.fullmatch(word) or UNKNOWN in word else lookup(word) or ""
            return None if UNKNOWN in value else not _FALSE.fullmatch(value)
        case ["DEFINED", name]:
            return None if (found := lookup(name)) == UNKNOWN else found is not None
        case [left, "STREQUAL", right]:
            first, second = (_operand(side, lookup) for side in (left, right))
            return None if UNKNOWN in first + second else first == second
    return None


def _operand(word: str, lookup: Lookup) -> str:
    value = lookup(word)
    return word if value is None or (value == UNKNOWN and not (word.isupper() and "_" in word)) else value
