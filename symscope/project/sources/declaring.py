"""Tells, by their text alone, which headers from outside the project declare a name."""

import re
from collections.abc import Iterable

from symscope.model.signature import Signature
from symscope.project.sources.lexing import lexed_file
from symscope.project.sources.wanted import Wanted, wanted_of

_TYPE_BEFORE = re.compile(r"(?:(\w+)\s|[*&)]|(?<!-)>)[\s(]*\Z")
_AFTER = r"(?=\s*(?:\)\s*)?[(\[;,]|\s+(?:[A-Z_][A-Z_0-9]+\b|__\w))"
_BEFORE_A_USE = frozenset(["return", "else", "case", "new", "delete", "throw", "sizeof", "if", "while", "do"])


def declaring(headers: Iterable[str], signature: Signature) -> list[str]:
    """The headers that declare the name and, if it has a scope, mention the innermost."""
    wanted = wanted_of(signature)
    if wanted is None:
        return []
    words = [wanted.word, *wanted.scope[-1:]]
    return [path for path in dict.fromkeys(headers) if _declares(lexed_file(path, *words).code, wanted)]


def direct_includes(path: str) -> list[str]:
    """The names that a file includes, as written between the quotes or angle brackets."""
    return list(dict.fromkeys(lexed_file(path).includes))


def _declares(code: str, wanted: Wanted) -> bool:
    owner = re.escape(wanted.owner)
    if not code or not re.search(rf"\b{owner}\b", code):
        return False
    if wanted.word == wanted.owner:
        return re.search(rf"\b(?:class|struct|union)\b[^;{{]{{0,200}}\b{owner}\s*(?:final\s*)?[{{:<]", code) is not None
    if wanted.word == "operator":
        return wanted.is_conversion or wanted.name + "(" in "".join(code.split())
    for match in re.finditer(rf"{re.escape(wanted.word)}{_AFTER}", code):
        start = match.start()
        statement = re.split(r"[;{}]", code[max(start - 200, 0) : start])[-1]
        before = _TYPE_BEFORE.search(statement)
        is_nested = statement.rstrip("(* \t\n").count("(") > statement.count(")")
        is_value = "=" in statement[statement.rfind(">") + 1 :]
        if before and not (is_nested or is_value) and _BEFORE_A_USE.isdisjoint(re.findall(r"\w+", statement)):
            return True
    return False
