"""Pairs the exports that a library lost with those that took their place.

Parsing and comparing a name costs far more than demangling it, and a new release can add 50,000. So each name first
gets a key, which it must share with a name on the other side to be looked at again.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from symscope.model.grouping import grouped
from symscope.model.listing import Change, Export
from symscope.model.signature import Difference, Scheme, Signature
from symscope.names.canonical import respelled
from symscope.names.difference import base_name, compare, is_ordinary_number
from symscope.names.namesakes import LOCAL_ENTITY, Namesakes, lasting_scope_word
from symscope.names.parsing import parse_signature

Key = tuple[str, str, frozenset[str]]
"""What a change of signature leaves: the name, a word of its scope, and the classes in its scope's `<>`."""

STANDARD = "::std"
"""The word of every scope in the standard library."""

Rivals = list[tuple[Export, Signature]]
"""The exports of one side that have one key."""

# MSVC's codes for the members that most classes have. `{}` is the class.
_SPECIAL_MEMBERS = {"?0": "{}", "?1": "~{}", "?4": "operator="}
# A word with a capital or an underscore, unless it is a namespace or a keyword, which an ABI may change.
_CLASS_NAME = re.compile(r"\b(?=\w*[A-Z]|\w+_[a-z]{2})[A-Za-z]\w*\b(?!::)")
# Template arguments that are only types and numbers, up to six deep.
_OPENING, _TYPES = r"<(?<=\w<)(?<!operator<)", r"[\w :,*&()]*"
_ARGUMENTS = re.compile("(" + f"{_OPENING}{_TYPES}(?:" * 5 + f"{_OPENING}{_TYPES}>" + f"{_TYPES})*>" * 5 + ")")
_LAST_PARAMETERS = re.compile(r"\((?!anonymous )[^()]*\)(?=(?: const)?$)")
_PLACEHOLDER = re.compile(r"<(\d+)>")
_VARIANT = re.compile(r"[CD][012](?=[EIB])")
_NO_CLASSES: frozenset[str] = frozenset()
_LONGEST_TEMPLATE = 2000
_FEW = 16


def key_of(signature: Signature) -> Key:
    return base_name(signature), _scope_word(signature.scope), _classes(_scope_arguments(signature))


def template_key(text: str, scheme: Scheme) -> Key | None:
    """The key of a template's instance, by parsing only what all its instances share. None if that will not do."""
    if "<" not in text or len(text) > _LONGEST_TEMPLATE:
        return None
    pieces = _ARGUMENTS.split(text)
    arguments = pieces[1::2]
    if any(one.count("(") != one.count(")") or "operator" in one for one in arguments):
        return None
    pieces[1::2] = [f"<{index}>" for index in range(len(arguments))]
    name, word, in_scope = _key_of_template(_LAST_PARAMETERS.sub("()", "".join(pieces)), scheme)
    if "<" in name:
        return None
    return name, word, _classes(_PLACEHOLDER.sub(lambda match: arguments[int(match[1])], in_scope))


def mangled_key(name: str) -> Key | None:
    """The key of one of MSVC's names, read off the name as it is stored. None unless it is only words."""
    if name[:1] != "?":
        return None
    # A vftable, `??_7`, has the name and scope of its class.
    qualified = name.partition("@@")[0].removeprefix("??_7").removeprefix("?")
    own, _, scope = qualified.partition("@")
    if not own.isidentifier():
        if (member := _SPECIAL_MEMBERS.get(own[:2])) is None:
            return None
        own, scope = member.format(own[2:]), qualified[2:]
    word = _plain_scope_word(scope, "@")
    return None if word is None else (own, word, _NO_CLASSES)


def plain_key(text: str) -> Key | None:
    """The key of a demangled name, without parsing it. None unless its qualified name is only words."""
    head, _, rest = text.partition("(")
    before, _, last = head.rpartition(" ")
    qualifier, _, name = last.lstrip("*&").rpartition("::")
    word = _plain_scope_word(qualifier, "::")
    if word is None or name == "operator" or not (name.lstrip("~").isidentifier() or name == "operator="):
        return None
    if "operator" in before or "`" in before or ("<" in before and before.count("<") != before.count(">")):
        return None
    is_local_entity = "::" in rest.partition(")")[2] and re.search(LOCAL_ENTITY, rest)
    return None if is_local_entity else (name, word, _NO_CLASSES)


def pair_up(lost: Rivals, gained: Rivals, new_names: Callable[[], bytes]) -> list[Change]:
    """Pair removed exports with their successors, closest pairs first, so that each overload finds its own."""
    pairs = [
        pair
        for pair in (_near_pairs if len(gained) <= _FEW else _near_pairs_of_many)(lost, gained)
        if not pair[2].is_other_instance and not is_ordinary_number(pair[2], new_names)
    ]
    if len(pairs) > 1:
        pairs.sort(key=lambda pair: _closeness(*pair))
    changes: dict[str, Change] = {}
    taken: dict[str, str] = {}
    for old, new, difference in pairs:
        # A constructor has two or three names with one text, and the other scheme has only one.
        if old.name not in changes and taken.get(new.name, old.demangled) == old.demangled:
            changes[old.name] = Change(old, new, tuple(sorted(difference.aspects)) or ("mangling",))
            taken[new.name] = old.demangled
    return list(changes.values())


def _closeness(old: Export, new: Export, difference: Difference) -> tuple[tuple[int, int], int, bool]:
    """Smaller is closer. Of overloads that differ alike, the successor is the one that takes the same classes."""
    unshared = _classes_taken(difference.wanted.parameters) ^ _classes_taken(difference.existing.parameters)
    return difference.distance, len(unshared), _variant(old.name) != _variant(new.name)


def _near_pairs_of_many(lost: Rivals, gained: Rivals) -> Iterator[tuple[Export, Export, Difference]]:
    """Split many overloads, such as a visitor's, by the rarest class that each takes and both sides know."""
    before, after = (
        Counter(name for _, one in side for name in _classes_taken(one.parameters)) for side in (lost, gained)
    )

    def family(rival: tuple[Export, Signature]) -> str | None:
        shared = [name for name in _classes_taken(rival[1].parameters) if name in before and name in after]
        return min(shared, key=lambda name: (before[name] + after[name], name), default=None)

    successors = grouped(gained, family)
    for key, some in grouped(lost, family).items():
        pairs = _near_pairs(some, successors.get(key, []))
        # Other parameters, with no class in common, make another overload.
        yield from (pair for pair in pairs if key is not None or "parameters" not in pair[2].aspects)


def _near_pairs(lost: Rivals, gained: Rivals) -> list[tuple[Export, Export, Difference]]:
    """A few overloads of one function, which most rivals are, need no index."""
    if len(gained) <= _FEW and len({(one.name, one.scope, one.special) for _, one in (*lost, *gained)}) == 1:
        return [(old, new, change) for old, was in lost for new, now in gained if (change := compare(was, now))]
    index = Namesakes(enumerate(signature for _, signature in gained))
    return [(old, gained[at][0], difference) for old, was in lost for at, difference in index.near(was)]


@lru_cache(maxsize=1 << 12)
def _key_of_template(text: str, scheme: Scheme) -> tuple[str, str, str]:
    signature = parse_signature(text, scheme)
    return base_name(signature), _scope_word(signature.scope), _scope_arguments(signature)


def _scope_arguments(signature: Signature) -> str:
    """A vtable and its like are named for their class, so their own arguments count too."""
    own = [f"<{argument}>" for argument in signature.template_arguments or ()] if signature.special else []
    return " ".join([part[part.index("<") :] for part in signature.scope if "<" in part] + own)


@lru_cache(maxsize=1 << 12)
def _classes(arguments: str) -> frozenset[str]:
    return frozenset(_CLASS_NAME.findall(respelled(arguments)))


@lru_cache(maxsize=1 << 12)
def _classes_taken(parameters: tuple[str, ...] | None) -> frozenset[str]:
    return _NO_CLASSES.union(*map(_classes, parameters or ()))


@lru_cache(maxsize=1 << 14)
def _plain_scope_word(qualifier: str, separator: str) -> str | None:
    """None unless the qualifier is only words. MSVC stores them between `@`, innermost first."""
    scope = qualifier.split(separator) if qualifier else []
    if not all(map(str.isidentifier, scope)):
        return None
    return _scope_word(scope[::-1] if separator == "@" else scope)


def _scope_word(scope: Sequence[str]) -> str:
    return STANDARD if scope and scope[0] == "std" else lasting_scope_word(scope)[0]


@lru_cache(maxsize=1 << 8)
def _variant(name: str) -> list[str]:
    """Find the `C1`, `D0` or the like that tells a constructor's or destructor's names apart."""
    return _VARIANT.findall(name)[:1]
