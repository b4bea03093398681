"""Shortens demangled names for a person to read."""

import re

from symscope.model.signature import Signature
from symscope.names.brackets import closing_angle

_KEY = r"(?:class |struct )?"
_INLINE = r"((?:__cxx11::|__1::|__ndk1::)?)"
_TRAITS = rf", ?{_KEY}std::(?:\w+::)?char_traits<\3 ?>(?:, ?{_KEY}std::(?:\w+::)?allocator<\3 ?>)? ?>"
_BASIC = rf"std::{_INLINE}basic_(string|string_view|[io]*(?:string|f)?stream)<(char|wchar_t){_TRAITS}"
_DEFAULT_ARGUMENT = rf", ?{_KEY}std::(?:__1::)?(?:allocator|default_delete|less|equal_to|hash)<"
_MSVC_WORDS = r"^(?:public|private|protected): (?:virtual |static )?|\b(?:class|struct|enum|union) |__cdecl ?| ?__ptr64"
_MAX_LENGTH = 20_000


def short_text(text: str, *, keep_decorations: bool = False) -> str:
    """Drop the default arguments of standard templates, and MSVC's keywords."""
    if len(text) > _MAX_LENGTH:
        return text
    text = re.sub(_BASIC, lambda m: f"std::{m[1]}{'w' if m[3] == 'wchar_t' else ''}{m[2]}", text)
    while match := re.search(_DEFAULT_ARGUMENT, text):
        length = closing_angle(text[match.end() - 1 :])
        if length < 0:
            break
        text = text[: match.start()] + text[match.end() + length :]
    text = text.replace(" >", ">")
    return (text if keep_decorations else re.sub(_MSVC_WORDS, "", text)).strip()


def label(signature: Signature) -> str:
    """The qualified name alone, for a list of many."""
    scope = [part.partition("<")[0] for part in signature.scope]
    name = "::".join((*scope, signature.name))
    return f"{signature.special} for {name}" if signature.special else name
