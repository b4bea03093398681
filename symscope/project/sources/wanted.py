"""A missing symbol, in the terms in which a source would define it."""

import re
from typing import NamedTuple

from symscope.model.signature import Signature
from symscope.names.brackets import split_top_level

_TABLES = ("vtable", "construction vtable", "vbtable", "VTT", "typeinfo", "typeinfo name")
_IDENTIFIER = re.compile(r"[\w$]{1,1000}")
_MAX_SCOPES = 32


class Wanted(NamedTuple):
    signature: Signature
    name: str
    """Empty where any member of the class `scope` will do, as for a vtable."""
    scope: tuple[str, ...]
    """Without template arguments."""
    word: str
    """An identifier that every definition has."""
    arguments: tuple[str, ...] | None
    """The template arguments of its classes, and then its own. None if it is no instance of a template."""

    @property
    def owner(self) -> str:
        """The innermost scope, if it has one."""
        return self.scope[-1] if self.scope else ""

    @property
    def is_conversion(self) -> bool:
        return is_conversion(self.name)

    @property
    def may_be_data(self) -> bool:
        return bool(self.name) and self.signature.parameters is None

    @property
    def may_be_function(self) -> bool:
        return not self.may_be_data or (self.signature.scheme == "c" or not self.scope)


def wanted_of(signature: Signature) -> Wanted | None:
    """None for a symbol that no source could define by name, such as a lambda or a static inside a function."""
    name, scopes = signature.name, signature.scope
    is_table = signature.special in _TABLES or (
        bool(scopes) and (name[:1] == "`" or "thunk" in (signature.special or ""))
    )
    if signature.special in _TABLES:
        scopes = (*scopes, name)
    scope = tuple(re.split(r"[<\[]", part)[0] for part in scopes)
    word = scope[-1] if is_table else "operator" if re.match(r"operator\b", name) else name.removeprefix("~")
    if len(scope) > _MAX_SCOPES or not all(map(_IDENTIFIER.fullmatch, (*scope, word))):
        return None
    lists = [part[part.index("<") + 1 : -1] for part in scopes if "<" in part]
    arguments = (
        *(item for text in lists for item in split_top_level(text, ",")),
        *(signature.template_arguments or ()),
    )
    is_instance = bool(lists) or signature.template_arguments is not None
    name = "" if is_table else name if is_conversion(name) else name.replace(" ", "")
    return Wanted(signature, name, scope, word, arguments if is_instance else None)


def is_conversion(name: str) -> bool:
    return re.match(r"operator\s+(?!new\b|delete\b|co_await\b)[\w:]", name) is not None
