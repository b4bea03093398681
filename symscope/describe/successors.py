"""Pairs the exports that a library lost with those that took their place."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from symscope.model.grouping import grouped
from symscope.model.listing import Change, Export
from symscope.model.signature import Difference, Signature
from symscope.names.difference import compare, is_ordinary_number
from symscope.names.distance import distance, types_in
from symscope.names.namesakes import Namesakes

Rivals = list[tuple[Export, Signature]]
"""The exports of one side that have one key."""

_Pair = tuple[Export, Export, Difference]
_Trait = tuple[str, ...] | str | None

_VARIANT = re.compile(r"[CD][012](?=[EIB])")
_FEW = 16


def pair_up(lost: Rivals, gained: Rivals, new_names: Callable[[], bytes]) -> list[Change]:
    """Pair removed exports with their successors, closest pairs first, so that each overload finds its own."""
    candidates = _near_pairs(lost, gained) if _are_few(gained) else _pairs_by_instance(lost, gained)
    pairs = [pair for pair in candidates if _could_succeed(pair[2], new_names)]
    if len(pairs) > 1:
        pairs.sort(key=lambda pair: (distance(pair[2]), _variant(pair[0].name) != _variant(pair[1].name)))
    changes: dict[str, Change] = {}
    taken: dict[str, str] = {}
    for old, new, difference in pairs:
        # A constructor has two or three names with one text, and the other scheme has only one.
        if old.name not in changes and taken.get(new.name, old.demangled) == old.demangled:
            changes[old.name] = Change(old, new, tuple(sorted(difference.aspects)) or ("mangling",))
            taken[new.name] = old.demangled
    return list(changes.values())


def _could_succeed(difference: Difference, new_names: Callable[[], bytes]) -> bool:
    """Rule out what only looks like a successor. Copy constructors come and go, whatever the others do."""
    old, new = difference.wanted, difference.existing
    if difference.is_other_instance or is_ordinary_number(difference, new_names):
        return False
    if "parameters" in difference.aspects and (_is_copy_constructor(old) or _is_copy_constructor(new)):
        return all(one.name in types_in(one.parameters).classes for one in (old, new))
    return True


def _is_copy_constructor(function: Signature) -> bool:
    """Whether it is a constructor that takes only a reference to a class of its own name."""
    parameters = function.parameters or ()
    if len(parameters) != 1 or not function.scope or function.name != function.scope[-1].partition("<")[0]:
        return False
    return parameters[0].endswith("&") and function.name in types_in((parameters[0].partition("<")[0],)).classes


def _are_few(rivals: Rivals) -> bool:
    """Whether each can be compared with every lost name. A constructor's two or three names count as one."""
    return len(rivals) <= _FEW or len({export.demangled for export, _ in rivals}) <= _FEW


def _pairs_by_instance(lost: Rivals, gained: Rivals) -> Iterator[_Pair]:
    """Split many rivals by their template arguments. The instances that only one side has stay together."""
    before, after = ({_instance(signature) for _, signature in side} for side in (lost, gained))

    def shared_instance(rival: tuple[Export, Signature]) -> frozenset[str] | None:
        return instance if (instance := _instance(rival[1])) in before and instance in after else None

    successors = grouped(gained, shared_instance)
    for instance, some in grouped(lost, shared_instance).items():
        others = successors.get(instance, [])
        yield from _near_pairs(some, others) if _are_few(others) else _pairs_by_type(some, others)


def _instance(signature: Signature) -> frozenset[str]:
    """The types among the template arguments of a name and of its scope."""
    in_scope = [part.partition("<")[2] for part in signature.scope if "<" in part]
    return types_in((*in_scope, *(signature.template_arguments or ()))).all


def _pairs_by_type(lost: Rivals, gained: Rivals) -> Iterator[_Pair]:
    """Compare each of many overloads, such as a visitor's, only with those that have something in common with it."""
    sharers: dict[_Trait, Rivals] = {}
    for rival in gained:
        for trait in _traits(rival[1]):
            sharers.setdefault(trait, []).append(rival)
    rare = {trait for trait, some in sharers.items() if _are_few(some)}

    def telling_traits(rival: tuple[Export, Signature]) -> tuple[_Trait, ...]:
        """Those that few share or, failing any, the rarest of its classes."""
        if telling := tuple(filter(rare.__contains__, _traits(rival[1]))):
            return telling
        classes = sharers.keys() & types_in(rival[1].parameters).classes
        return (min(classes, key=lambda name: (len(sharers[name]), name)),) if classes else ()

    for traits, some in grouped(lost, telling_traits).items():
        candidates = {rival[0].name: rival for trait in traits for rival in sharers[trait]}
        yield from _near_pairs(some, list(candidates.values()))


def _traits(signature: Signature) -> list[_Trait]:
    """What overloads can have in common: the whole list of parameters, or a type in it."""
    return [signature.parameters, *sorted(types_in(signature.parameters).all)]


def _near_pairs(lost: Rivals, gained: Rivals) -> list[_Pair]:
    """Compare the namesakes of both sides. A few overloads of one function, which most rivals are, need no index."""
    if len(gained) <= _FEW and len({(one.name, one.scope, one.special) for _, one in (*lost, *gained)}) == 1:
        return [(old, new, change) for old, was in lost for new, now in gained if (change := compare(was, now))]
    index = Namesakes(enumerate(signature for _, signature in gained))
    return [(old, gained[at][0], difference) for old, was in lost for at, difference in index.near(was)]


@lru_cache(maxsize=1 << 8)
def _variant(name: str) -> list[str]:
    """Find the `C1`, `D0` or the like that tells a constructor's or destructor's names apart."""
    return _VARIANT.findall(name)[:1]
