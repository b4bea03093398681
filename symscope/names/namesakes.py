"""Indexes signatures by their last component, so that each wanted one is compared with few of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Generic, TypeVar

from symscope.model.signature import Difference, Signature
from symscope.names.difference import base_name, compare, neutral_arguments, neutral_scope, unversioned
from symscope.names.distance import distance

T = TypeVar("T")

# How many of each bucket are compared, since a name can have thousands of overloads or instances.
_MAX_COMPARED = 32
# The suffix of a class that was split off another.
_BASE_CLASS_WORDS = ("base", "impl", "interface", "core", "common")
_BASE_CLASS_SUFFIX = re.compile(rf"_?(?i:{'|'.join(_BASE_CLASS_WORDS)}|v?\d+)$")
_LASTING_NAME = re.compile(r"(?!(?:_*v?\d*|lts|.*_v)$)[\w$]+")
_PLAIN_FUNCTION = r"(?:[\w :*&]* )?(?P<scope>[\w:]+)::(?P<name>~?\w+)\("
LOCAL_ENTITY = r"\)[ a-z&]*'?::"
_EVERYDAY_NOUNS = (
    r"(?:app|archive|array|audio|buf|buffer|cache|client|config|db|debug|error|event|file|hash|http|image|ini|input|json"
    r"|list|log|map|mem|menu|msg|net|node|parse|parser|queue|server|set|stack|str|string|table|timer|tree|util|vec|xml)_"
)


class Namesakes(Generic[T]):
    """Holds items of any kind, each under its signature."""

    def __init__(self, items: Iterable[tuple[T, Signature]]) -> None:
        self._buckets: dict[tuple[object, ...], list[tuple[T, Signature]]] = defaultdict(list)
        for item in items:
            for key in _keys(item[1]):
                self._buckets[key].append(item)

    def nearest(self, wanted: Signature) -> list[tuple[T, Difference]]:
        """List the near misses, nearest first. `audio::Mixer::reset` is none for `net::Socket::reset`."""
        return sorted(self.near(wanted), key=lambda row: distance(row[1]))

    def near(self, wanted: Signature) -> list[tuple[T, Difference]]:
        """The same, not ranked."""
        same_parameters, overloads, instances, other_scopes = [
            self._buckets.get(key, [])[:_MAX_COMPARED] for key in _keys(wanted)
        ]
        same_scope = dict([*same_parameters, *(overloads or instances)])
        moved = {item: other for item, other in other_scopes if item not in same_scope and _could_move(wanted, other)}
        return [
            (item, difference)
            for item, other in (same_scope | moved).items()
            if (difference := compare(wanted, other)) and (item in same_scope or "parameters" not in difference.aspects)
        ]


def _keys(signature: Signature) -> Iterator[tuple[object, ...]]:
    """Give a signature's buckets, narrowest first: same parameters, overloads, template instances, other scopes."""
    name = (base_name(signature), signature.special)
    scope = neutral_scope(signature) if signature.scope or not name[0] else ""
    yield ("same_parameters", name, scope, None if signature.scheme == "c" else neutral_arguments(signature))
    yield ("overloads", name, scope)
    yield ("instances", name, re.sub(r"<.*>", "", scope) if "<" in scope else scope)
    yield (
        "other_scopes",
        name,
        unversioned(signature.root or ""),
        len(signature.parameters or ()),
        _class_prefix(signature),
    )


def _class_prefix(signature: Signature) -> str:
    """Splits the thousands of `at::_ops::*::call` by class, since a name does not move between unrelated ones."""
    parent = signature.scope[-1] if signature.scope else ""
    return parent[:4] if len(signature.scope) > 2 or parent[:1].isupper() else ""


def _could_move(wanted: Signature, existing: Signature) -> bool:
    """Whether a name could have moved between these scopes.

    `Tensor` to `TensorBase` and `at` to `at::native` are moves. `Button` to `ButtonGroup` is not.
    """
    if not wanted.scope or not existing.scope or wanted.root == "std":
        return False
    shorter, longer = sorted((_scope_names(wanted.scope), _scope_names(existing.scope)), key=len)
    if _without_base_suffix(shorter[-1]) == _without_base_suffix(longer[-1]):
        return True
    return longer[: len(shorter)] == shorter and not longer[-1][:1].isupper()


@lru_cache(maxsize=1 << 12)
def _scope_names(scope: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part.partition("<")[0] for part in scope)


@lru_cache(maxsize=1 << 12)
def _without_base_suffix(class_name: str) -> str:
    """`Tensor` for `TensorBase`. The pattern is slow, so it is tried only on a name that ends as it does."""
    has_suffix = class_name[-1:].isdigit() or class_name.lower().endswith(_BASE_CLASS_WORDS)
    return _BASE_CLASS_SUFFIX.sub("", class_name) if has_suffix else class_name


def lasting_scope_word(scope: Iterable[str]) -> tuple[str, bool]:
    """Give a word that the scope of any near miss holds, or "", and whether it is only the outermost namespace."""
    names = [name for part in scope if (name := _lasting_name(part.partition("<")[0]))]
    if not names or names[0] == "std":
        return "", False
    if len(names) > 2 or names[-1][:1].isupper():
        return _without_base_suffix(names[-1]) or names[-1], False
    return names[0], True


@lru_cache(maxsize=1 << 12)
def _lasting_name(name: str) -> str:
    """A class's or namespace's name without its release, or "" if that is all it is."""
    name = unversioned(name)
    return name if _LASTING_NAME.fullmatch(name) else ""


def text_filter(wanted: Iterable[Signature]) -> Callable[[str], bool]:
    """Make a test that passes the text of every near miss, and costs a small part of parsing it.

    It fails a plainly written function whose name is not wanted in its scope, as most of `at::_ops::*::call` are.
    """
    words: dict[str, set[str]] = defaultdict(set)
    for signature in wanted:
        words[signature.name].add(lasting_scope_word(signature.scope)[0])
    plain_function, local_entity = re.compile(_PLAIN_FUNCTION), re.compile(LOCAL_ENTITY)

    def passes(text: str) -> bool:
        match = plain_function.match(text)
        if match is None or "operator" in match[0] or local_entity.search(text):
            return True
        return any(word in match["scope"] for word in words.get(match["name"], ()))

    return passes


def is_everyday_word(name: str) -> bool:
    """One word in lower case, such as `compress` or `clear`, which any program may define for itself."""
    return name.isalnum() and name.islower()


def is_everyday_name(name: str) -> bool:
    """The same, or a name such as `event_init`, which begins with a noun that any program may use as a prefix."""
    return is_everyday_word(name) or re.match(_EVERYDAY_NOUNS, name) is not None
