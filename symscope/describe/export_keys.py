"""The key that an export must share with one of another build, to be compared with it.

Parsing and comparing a name costs far more than demangling it, and a new release can add 50,000. So most keys are found
without the parser.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from symscope.model.signature import Scheme, Signature
from symscope.names.canonical import respelled
from symscope.names.difference import base_name
from symscope.names.namesakes import LOCAL_ENTITY, lasting_scope_word
from symscope.names.parsing import parse_signature

Key = tuple[str, str, frozenset[str]]
"""What a change of signature leaves: the name, a word of its scope, and the classes in its scope's `<>`."""

STANDARD = "::std"
"""The word of every scope in the standard library."""

# A word, then a scope that is only words, innermost first: `?area@Shape@geo@@`, or a vftable's `??_7Shape@geo@@`.
# A constructor, a destructor and `operator=` have a code in place of the word: `??0Shape@geo@@`.
_PLAIN_MSVC_NAME = re.compile(r"\?(?:(?:\?_7)?(\w+)@|\?([014]))((?:[A-Za-z_]\w*@)*)@", re.ASCII)
_NAME_OF_CODE = {"0": "{owner}", "1": "~{owner}", "4": "operator="}
# A word with a capital or an underscore, unless it is a namespace or a keyword, which an ABI may change.
_CLASS_NAME = re.compile(r"\b(?=\w*[A-Z]|\w+_[a-z]{2})[A-Za-z]\w*\b(?!::)")
# Template arguments that are only types and numbers, up to six deep.
_OPENING, _TYPES = r"<(?<=\w<)(?<!operator<)", r"[\w :,*&()]*"
_ARGUMENTS = re.compile("(" + f"{_OPENING}{_TYPES}(?:" * 5 + f"{_OPENING}{_TYPES}>" + f"{_TYPES})*>" * 5 + ")")
_LAST_PARAMETERS = re.compile(r"\((?!anonymous )[^()]*\)(?=(?: const)?$)")
_PLACEHOLDER = re.compile(r"<(\d+)>")
_NO_CLASSES: frozenset[str] = frozenset()
_LONGEST_TEMPLATE = 2000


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
    if (match := _PLAIN_MSVC_NAME.match(name)) is None:
        return None
    word, code, scope = match.groups()
    return word or _NAME_OF_CODE[code].format(owner=scope.partition("@")[0]), _mangled_scope_word(scope), _NO_CLASSES


def plain_key(text: str) -> Key | None:
    """The key of a demangled name, without parsing it. None unless its qualified name is only words."""
    head, _, rest = text.partition("(")
    before, _, last = head.rpartition(" ")
    qualifier, _, name = last.lstrip("*&").rpartition("::")
    word = _plain_scope_word(qualifier)
    if word is None or name == "operator" or not (name.lstrip("~").isidentifier() or name == "operator="):
        return None
    if "operator" in before or "`" in before or ("<" in before and before.count("<") != before.count(">")):
        return None
    is_local_entity = "::" in rest.partition(")")[2] and re.search(LOCAL_ENTITY, rest)
    return None if is_local_entity else (name, word, _NO_CLASSES)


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


@lru_cache(maxsize=1 << 14)
def _plain_scope_word(qualifier: str) -> str | None:
    """None unless the qualifier is only words."""
    scope = qualifier.split("::") if qualifier else []
    return _scope_word(scope) if all(map(str.isidentifier, scope)) else None


@lru_cache(maxsize=1 << 14)
def _mangled_scope_word(scope: str) -> str:
    return _scope_word(scope.split("@")[-2::-1])


def _scope_word(scope: Sequence[str]) -> str:
    return STANDARD if scope and scope[0] == "std" else lasting_scope_word(scope)[0]
