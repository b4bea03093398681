"""Evaluates the expression of an `#if`."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping

from symscope.model.project import Condition
from symscope.project.sources.lexing import lexed_file

_MAX_TOKENS = 2000
_MAX_DEPTH = 100
_TOKEN = re.compile(r"\w+|&&|\|\||<<|>>|[<>=!]=|\S")
_NAME = re.compile(r"[^\W\d]\w*")
_NUMBER = re.compile(r"(?i)(0x[0-9a-f]{1,16}|0b[01]{1,64}|0[0-7]{0,22}|[1-9][0-9]{0,19})[ul]{0,3}")
_SPELLED = {"and": "&&", "or": "||", "not": "!", "true": "1", "false": "0"}
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_UNARY: dict[str, Callable[[int], int]] = {"!": operator.not_, "-": operator.neg, "+": int, "~": operator.invert}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_, "^": operator.xor, "&": operator.and_, "==": operator.eq, "!=": operator.ne, "<": operator.lt,
    ">": operator.gt, "<=": operator.le, ">=": operator.ge, "<<": operator.lshift, ">>": operator.rshift,
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv, "%": operator.mod,
}  # fmt: skip


class _ExpressionError(Exception):
    """The expression is malformed, or too large."""


def holds(condition: Condition, macros: Mapping[str, str]) -> bool | None:
    """Whether the branch is compiled, a macro that is absent being undefined. None where that cannot be told."""
    try:
        tokens = _expanded(condition.expression, macros, frozenset(), [_MAX_TOKENS])[::-1]
        value = _expression(tokens, 0, 0)
    except _ExpressionError:
        return None
    return None if tokens or value is None else bool(value)


def macros_in(condition: Condition) -> list[str]:
    """The macros that the expression tests, in order."""
    text = re.sub(r"\b__has_\w+\s*\([^()]*\)|'[^']*'", " ", condition.expression)
    names = (token for token in _TOKEN.findall(text) if _NAME.fullmatch(token))
    return [name for name in dict.fromkeys(names) if name != "defined" and name not in _SPELLED]


def defines_macro(paths: Iterable[str], macro: str) -> bool:
    """Whether any of these files has a `#define` of the macro, under whatever condition."""
    named = re.compile(rf"{re.escape(macro)}(?!\w)")
    directives = (directive for path in paths for directive in lexed_file(path, macro).directives)
    return any(keyword == "define" and named.match(text) for keyword, text, _ in directives)


def _expanded(text: str, macros: Mapping[str, str], active: frozenset[str], budget: list[int]) -> list[str]:
    """The tokens, with macros and `defined` replaced. A call becomes `@`, whose value is unknown."""
    tokens = _TOKEN.findall(text)[::-1]
    budget[0] -= len(tokens) + 1
    if budget[0] < 0 or len(active) > _MAX_DEPTH:
        raise _ExpressionError
    result: list[str] = []
    while tokens:
        token = tokens.pop()
        if token == "defined":
            operand = _bracketed(tokens) if tokens[-1:] == ["("] else [tokens.pop()] if tokens else []
            if len(operand) != 1:
                raise _ExpressionError
            result.append("@" if operand[0].startswith("__has_") else str(int(operand[0] in macros)))
        elif token in _SPELLED or not _NAME.fullmatch(token):
            result.append(_SPELLED.get(token, token))
        elif tokens[-1:] == ["("]:
            _bracketed(tokens)
            result.append("@")
        elif token in macros and token not in active:
            result += _expanded(macros[token], macros, active | {token}, budget)
        else:
            result.append("0")
    return result


def _bracketed(tokens: list[str]) -> list[str]:
    """Pop a pair of parentheses, and give what is between them."""
    taken: list[str] = []
    depth = 0
    while tokens:
        taken.append(tokens.pop())
        depth += (taken[-1] == "(") - (taken[-1] == ")")
        if not depth:
            return taken[1:-1]
    raise _ExpressionError


def _expression(tokens: list[str], above: int, depth: int) -> int | None:
    """Pop an expression whose operators bind tighter than `above`. The next token is the last of the list."""
    value = _operand(tokens, depth + 1)
    while tokens and _PRECEDENCE.get(tokens[-1], 0) > above:
        sign = tokens.pop()
        value = _applied(sign, value, _expression(tokens, _PRECEDENCE[sign], depth + 1))
    if not above and tokens[-1:] == ["?"]:
        tokens.pop()
        chosen = _expression(tokens, 0, depth + 1)
        _expect(tokens, ":")
        other = _expression(tokens, 0, depth + 1)
        return None if value is None else chosen if value else other
    return value


def _operand(tokens: list[str], depth: int) -> int | None:
    if not tokens or depth > _MAX_DEPTH:
        raise _ExpressionError
    token = tokens.pop()
    if token in _UNARY:
        value = _operand(tokens, depth + 1)
        return None if value is None else _UNARY[token](value)
    if token == "(":
        value = _expression(tokens, 0, depth + 1)
        _expect(tokens, ")")
        return value
    if number := _NUMBER.fullmatch(token):
        return int(number[1], 8 if number[1].isdigit() and token[0] == "0" else 0)
    if token != "@":
        raise _ExpressionError
    return None


def _expect(tokens: list[str], token: str) -> None:
    if not tokens or tokens.pop() != token:
        raise _ExpressionError


def _applied(sign: str, left: int | None, right: int | None) -> int | None:
    if sign == "&&":
        return 0 if 0 in (left, right) else None if None in (left, right) else 1
    if sign == "||":
        return 1 if left or right else None if None in (left, right) else 0
    if left is None or right is None:
        return None
    # Python rounds a negative quotient otherwise than C, and its integers never overflow.
    if (sign in ("/", "%") and (left < 0 or right <= 0)) or (sign in ("<<", ">>") and not 0 <= right < 64):
        return None
    value = _BINARY[sign](left, right)
    return value if abs(value) < 1 << 64 else None
