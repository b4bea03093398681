"""Ranks near misses, so that of several overloads the one that a person would choose comes first."""

import re
from functools import cache, lru_cache
from operator import ne
from typing import NamedTuple

from symscope.model.signature import Aspect, Difference
from symscope.names.short import short_text

_WEIGHTS = {"scope": 9, "template-arguments": 7, "parameters": 6, "scheme": 3, "qualifiers": 3, "result": 3}
_QUALIFIER = r"\b(?:const|volatile)\b"
_TYPE_NAME = r"\b\w+(?: \w+)*\b(?!::)"
_BUILT_IN = r"(?:\w+ )*(?:void|bool|w?char(?:\d*_t)?|short|int|long|unsigned|float|double|__int\d+|\d\w*)"


class Types(NamedTuple):
    all: frozenset[str]
    classes: frozenset[str]
    """Those that are not built in."""


def distance(difference: Difference) -> tuple[int, ...]:
    """Smaller is nearer: first by the kinds of difference, then by how many parameters, and classes in them, differ.

    A release more often adds a class than drops one, so a dropped one counts double. Built-in types break a tie.
    """
    wanted, existing = difference.wanted.parameters or (), difference.existing.parameters or ()
    changed = sum(map(ne, wanted, existing)) + 2 * abs(len(wanted) - len(existing))
    if "parameters" not in difference.aspects:
        return _weight(difference.aspects), changed
    ours, theirs = types_in(wanted), types_in(existing)
    changed += 2 * len(ours.classes - theirs.classes) + len(theirs.classes - ours.classes)
    return _weight(difference.aspects), changed, len(ours.all - theirs.all)


@cache
def _weight(aspects: frozenset[Aspect]) -> int:
    return sum(_WEIGHTS.get(aspect, 1) for aspect in aspects)


@lru_cache(maxsize=1 << 12)
def types_in(items: tuple[str, ...] | None) -> Types:
    """The types that a list names, without their scopes: `vector` and `long long` in `std::vector<long long>&`."""
    each = [_types_of(item) for item in items or ()]
    return Types(frozenset().union(*[one.all for one in each]), frozenset().union(*[one.classes for one in each]))


@lru_cache(maxsize=1 << 12)
def _types_of(item: str) -> Types:
    names = frozenset(re.findall(_TYPE_NAME, short_text(re.sub(_QUALIFIER, "", item))))
    return Types(names, frozenset(name for name in names if not re.fullmatch(_BUILT_IN, name)))
