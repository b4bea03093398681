"""Ranks near misses, so that of several overloads the one that a person would choose comes first."""

import re
from collections import Counter
from functools import cache, lru_cache
from itertools import filterfalse
from operator import ne
from typing import NamedTuple

from symscope.model.signature import Aspect, Difference
from symscope.names.short import short_text

_WEIGHTS = {"scope": 9, "template-arguments": 7, "parameters": 6, "scheme": 3, "qualifiers": 3, "result": 3}
_QUALIFIER = r"\b(?:const|volatile)\b"
_TYPE_NAME = r"\w+(?:(?: |::)\w+)*"
_BUILT_IN = r"(?:\w+ )*(?:void|bool|w?char(?:\d*_t)?|short|int|long|unsigned|float|double|__int\d+|\d\w*|true|false)"


class Distance(NamedTuple):
    """Smaller is nearer."""

    weight: int
    """Of the kinds of difference."""
    is_rewritten: bool
    """Whether the parameters differ by more than new ones at the end, which is the commonest change."""
    cost: int
    """Of the changes to the parameters, whatever their order."""
    places_changed: int


class Types(NamedTuple):
    all: frozenset[str]
    """Each with its scope and without."""
    classes: frozenset[str]
    """Those that are not built in, without their scopes."""
    numbers: int
    """How many items of the list are of a built-in type, and no pointer to one."""


def distance(difference: Difference) -> Distance:
    wanted, existing = difference.wanted.parameters or (), difference.existing.parameters or ()
    weight, places_changed = _weight(difference.aspects), sum(map(ne, wanted, existing))
    if "parameters" not in difference.aspects:
        return Distance(weight, False, 0, places_changed)
    return Distance(weight, not wanted or existing[: len(wanted)] != wanted, _cost(wanted, existing), places_changed)


@cache
def _weight(aspects: frozenset[Aspect]) -> int:
    """Add up the aspects. Where the parameters differ, a lesser one, such as the string ABI, may follow from that."""
    lesser = 0 if "parameters" in aspects else 1
    return sum(_WEIGHTS.get(aspect, lesser) for aspect in aspects)


def _cost(wanted: tuple[str, ...], existing: tuple[str, ...]) -> int:
    """Weigh a change of parameters. A release seldom drops a type, or turns a number into an object."""
    ours, theirs = types_in(wanted), types_in(existing)
    new_classes, dropped_types = len(theirs.classes - ours.classes), len(ours.all - theirs.all)
    return _unmatched(wanted, existing) + new_classes + dropped_types + 2 * abs(ours.numbers - theirs.numbers)


def _unmatched(wanted: tuple[str, ...], existing: tuple[str, ...]) -> int:
    """Count 1 for each parameter that is replaced, and 2 for each that is added or dropped."""
    twins = len(_numbered(wanted) & _numbered(existing))
    return min(len(wanted), len(existing)) - twins + 2 * abs(len(wanted) - len(existing))


@lru_cache(maxsize=1 << 12)
def _numbered(items: tuple[str, ...]) -> set[tuple[str, int]]:
    """A set that keeps repeated items apart."""
    return {(item, number) for item, count in Counter(items).items() for number in range(count)}


@lru_cache(maxsize=1 << 12)
def types_in(items: tuple[str, ...] | None) -> Types:
    """The types that a list names, such as `vector` and `long long` in `std::vector<long long>&`."""
    qualified = frozenset().union(*map(_qualified_names, items or ()))
    names = frozenset([name.rpartition("::")[2] for name in qualified])
    return Types(names | qualified, frozenset(filterfalse(_is_built_in, names)), sum(map(_is_built_in, items or ())))


@lru_cache(maxsize=1 << 12)
def _qualified_names(item: str) -> list[str]:
    return re.findall(_TYPE_NAME, short_text(re.sub(_QUALIFIER, "", item)))


@lru_cache(maxsize=1 << 12)
def _is_built_in(name: str) -> bool:
    """A literal among template arguments counts too."""
    return re.fullmatch(_BUILT_IN, name) is not None
