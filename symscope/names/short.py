"""Shortens demangled names for a person to read."""

import re
from collections.abc import Iterator, Sequence

from symscope.model.signature import Signature
from symscope.names.brackets import closing_angle
from symscope.names.rust import implementing_type

_KEY = r"(?:class |struct )?"
_INLINE = r"((?:__cxx11::|__1::|__ndk1::)?)"
_TRAITS = rf", ?{_KEY}std::(?:\w+::)?char_traits<\3 ?>(?:, ?{_KEY}std::(?:\w+::)?allocator<\3 ?>)? ?>"
_BASIC = rf"std::{_INLINE}basic_(string|string_view|[io]*(?:string|f)?stream)<(char|wchar_t){_TRAITS}"
_DEFAULTS = "allocator|default_delete|less|equal_to|hash"
_DEFAULT_ARGUMENT = rf", ?{_KEY}std::(?:__1::)?(?:{_DEFAULTS})<"
_MAY_HAVE_DEFAULTS = re.compile(rf"std::(?:__|basic_|{_DEFAULTS})")
# The rest of a default argument that nests once at most. Any other needs its brackets counted.
_FLAT_REST = r"[\w :,*&]*(?:<[\w :,*&]*>[\w :,*&]*)*>"
_ACCESS = re.compile(r"\0(?:public|private|protected): (?:virtual |static )?")
_CLASS_KEYS = [rf"{key} (?<!\w{key} )" for key in ("class", "struct", "enum", "union")]
_KEYWORDS = [re.compile(pattern) for pattern in (*_CLASS_KEYS, "__cdecl ?")]
_MAX_LENGTH = 20_000
# Few enough to stay in the processor's cache through every pass.
_BATCH = 400


def short_text(text: str, *, keep_decorations: bool = False) -> str:
    """Drop the default arguments of standard templates, and MSVC's keywords."""
    if len(text) > _MAX_LENGTH:
        return text
    text = _without_defaults(text).replace(" >", ">")
    return (text if keep_decorations else _without_keywords("\0" + text)[1:]).strip()


def short_texts(texts: Sequence[str]) -> Iterator[str]:
    """`short_text` for many, in half the time. None may hold a NUL."""
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        if max(map(len, batch)) > _MAX_LENGTH:
            yield from map(short_text, batch)
        else:
            joined = "\0".join(["", *map(_without_defaults, batch)]).replace(" >", ">")
            yield from map(str.strip, _without_keywords(joined).split("\0")[1:])


def _without_defaults(text: str) -> str:
    if not _MAY_HAVE_DEFAULTS.search(text):
        return text
    if "basic_" in text:
        text = re.sub(_BASIC, lambda m: f"std::{m[1]}{'w' if m[3] == 'wchar_t' else ''}{m[2]}", text)
    text = re.sub(_DEFAULT_ARGUMENT + _FLAT_REST, "", text)
    while match := re.search(_DEFAULT_ARGUMENT, text):
        length = closing_angle(text[match.end() - 1 :])
        if length < 0:
            break
        text = text[: match.start()] + text[match.end() + length :]
    return text


def _without_keywords(texts: str) -> str:
    """Each text has a NUL before it. A pattern that begins with fixed text is several times as fast as a choice."""
    texts = _ACCESS.sub("\0", texts)
    for keyword in _KEYWORDS:
        texts = keyword.sub("", texts)
    return texts.replace(" __ptr64", "").replace("__ptr64", "") if "__ptr64" in texts else texts


def label(signature: Signature) -> str:
    """The qualified name alone, for a list of many."""
    name = "::".join((*map(_scope_label, signature.scope), signature.name))
    return f"{signature.special} for {name}" if signature.special else name


def _scope_label(part: str) -> str:
    """A class without its template arguments. Only Rust's impl blocks and MSVC's unnamed types begin with `<`."""
    return (implementing_type(part) if part.startswith("<") else part).partition("<")[0] or part
