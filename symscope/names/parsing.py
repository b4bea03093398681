"""Parses any demangler's text, or a decorated C name, into a `Signature`."""

import re
from functools import lru_cache

from symscope.model.signature import Scheme, Signature
from symscope.names.brackets import outline, split_top_level
from symscope.names.canonical import LONGEST_PARSED, looks_like_msvc, name_start, respelled

_SPECIAL = re.compile(
    r"((?:construction )?vtable|VTT|typeinfo(?: name)?|guard variable|TLS \w+ function|reference temporary"
    r"|transaction clone) for |((?:non-virtual|virtual|covariant return) thunk) to "
)
_MSVC_TABLE = re.compile(r"(?:const )?(.+)::`(vftable|vbtable)'")
_ACCESS = re.compile(r"(?:\[thunk\]: ?)?(?:(?:public|private|protected): ?)?(?:(?:virtual|static) )?")
_CONVENTION = re.compile(r"\b__(?:cdecl|stdcall|thiscall|fastcall|vectorcall|clrcall)\b")
_PARAMETERS = re.compile(r"\(_*\)((?: ?(?:const|volatile|restrict|noexcept|&))*) ?$")
_DECLARATOR = re.compile(r"\(_+\) ?(?:\(_*\)|(?:\[_*\])+)[ a-z]*$")
_LOOSE_SPACE = re.compile(r" (?!\w)|(?<!\w) ")
_C_NAME = re.compile(r"(@?)(.+?)(?:(@@?)(\d+))?", re.DOTALL)
_MAX_DECLARATORS = 8


def is_demangled_text(name: str) -> bool:
    """Whether a name from a log is C++ text rather than something a symbol table could hold."""
    return not name.startswith(("?", "__imp_?")) and any(mark in name for mark in ("::", "(", " ", "<", "[abi:"))


def parse_c_name(name: str, *, underscored: bool) -> Signature:
    """Parse `f`, `_f@8` and the like. `underscored`: C names begin with `_`, as on 32-bit Windows and macOS."""
    match = _C_NAME.fullmatch(name) if len(name) <= LONGEST_PARSED else None
    if match is None:
        return Signature("c", name)
    fastcall, bare, mark, size = match.groups()
    convention = None
    if mark:
        convention = ("__fastcall" if fastcall else "__vectorcall" if mark == "@@" else "__stdcall") + f"@{size}"
    if (underscored or mark == "@") and not fastcall and mark != "@@":
        bare = bare.removeprefix("_")
    return Signature("c", bare, convention=convention)


@lru_cache(maxsize=1 << 14)
def parse_signature(text: str, stated_scheme: Scheme | None = None) -> Signature:
    """Parse demangled text. It never fails: text that makes no sense becomes a name with no other parts."""
    scheme = stated_scheme or ("msvc" if looks_like_msvc(text) else "itanium")
    if len(text) > LONGEST_PARSED:
        return Signature(scheme, text)
    return _plain_declaration(text, scheme) or _declaration(text, scheme, stated_scheme)


def _plain_declaration(text: str, scheme: Scheme) -> Signature | None:
    """Parse what has only words in its qualified name, as most do. Its other parts recur, and are cached."""
    head, bracket, tail = text.partition("(")
    qualified = head.rpartition(" ")[2].lstrip("*&")
    name = qualified.rpartition("::")[2]
    if "operator" in text or not (bracket or scheme == "msvc") or not name.removeprefix("~").isidentifier():
        return None
    if (scope := _plain_scope(qualified.removesuffix(name))) is None:
        return None
    opening, ending = _plain_opening(head.removesuffix(qualified)), _plain_ending(bracket + tail)
    if opening is None or ending is None:
        return None
    (result, convention, access), (parameters, qualifiers) = opening, ending
    return Signature(scheme, name, scope, None, parameters, qualifiers, result, convention, access)


@lru_cache(maxsize=1 << 12)
def _plain_scope(text: str) -> tuple[str, ...] | None:
    """Split `a::b::` into its words. None if it holds anything else, or could hold an abbreviation: `std::string`."""
    *scope, rest = text.split("::")
    return tuple(scope) if all(map(str.isidentifier, scope)) and not rest and "std::" not in text else None


@lru_cache(maxsize=1 << 12)
def _plain_opening(text: str) -> tuple[str | None, str | None, str] | None:
    """Split what precedes a name into result, convention and access. None if it is special or leaves a bracket open."""
    special, access, text = _split_prefixes(text + "(")
    outlined = outline(text)
    if special or not outlined.endswith("(") or ")" in text:
        return None
    result, convention = _split_convention(text[:-1], outlined)
    return _compact(result) or None, convention, access


@lru_cache(maxsize=1 << 12)
def _plain_ending(text: str) -> tuple[tuple[str, ...] | None, str] | None:
    """Split what follows a name into parameters and qualifiers. None unless it is `(...)`, `(...) const` or empty."""
    if not text:
        return None, ""
    parameters, bracket, qualifiers = _tidied(text)[1:].partition(")")
    is_plain = bracket and "(" not in parameters and qualifiers in ("", " const")
    return (_parameters(parameters), qualifiers.strip()) if is_plain else None


def _declaration(text: str, scheme: Scheme, stated: Scheme | None) -> Signature:
    """Parse any function, variable or type."""
    special, access, text = _split_prefixes(text)
    if special and special.startswith("typeinfo") and not _names_a_class(text):
        return Signature(scheme, _compact(text), special=special)
    text, outlined, outer_type = _innermost_declarator(text)
    parameters, qualifiers, end = _split_parameters(text, outlined)
    local = outlined.find(")", 0, end) if "::" in outlined[outlined.find(")", 0, end) : end] else -1
    start = name_start(outlined, outlined.rfind("(", 0, local) + 1 if local > 0 else end)

    result, convention = _split_convention(text[:start], outlined)
    if result and parameters is None and local < 0 and not special and not stated:
        scheme = "msvc"  # Only this scheme records a variable's type.
    scope, name, tags, arguments = _name_parts(text[start:end], outlined[start:end])
    if scheme == "msvc" and scope and arguments is not None and name.lstrip("~") == scope[-1].partition("<")[0]:
        arguments = None  # Microsoft repeats a class's template arguments on its constructor.
    return Signature(
        scheme, name, scope, arguments, parameters, qualifiers,
        _compact(outer_type + result) or None, convention, access, tags, special,
    )  # fmt: skip


def _tidied(text: str) -> str:
    return " ".join(respelled(text).split())


def _split_prefixes(text: str) -> tuple[str | None, str, str]:
    """Give what a symbol is for, such as `vtable`, MSVC's `public: virtual`, and the rest."""
    special, text = _split_special(_tidied(text))
    access = match[0] if (match := _ACCESS.match(text)) else ""
    return special, access.strip(), text[len(access) :]


def _split_special(text: str) -> tuple[str | None, str]:
    """Split `vtable for X` into `vtable` and `X`. An ordinary name gives None and itself."""
    if match := _SPECIAL.match(text):
        return match[1] or match[2], text[match.end() :]
    if "table'" in text and (match := _MSVC_TABLE.match(text)):
        return "vtable" if match[2] == "vftable" else "vbtable", match[1]
    return None, text


def _split_convention(result: str, outlined: str) -> tuple[str, str | None]:
    match = _CONVENTION.search(outlined, 0, len(result))
    return (result[: match.start()] + result[match.end() :], match[0]) if match else (result, None)


def _split_parameters(text: str, outlined: str) -> tuple[tuple[str, ...] | None, str, int]:
    """Give a function's parameters, its qualifiers and where its name ends. Data has None for parameters."""
    match = _PARAMETERS.match(outlined, max(outlined.rfind("("), 0))
    if match is None or not match.start():
        return None, "", len(text.rstrip())
    parameters = _parameters(text[match.start() + 1 : match.start(1) - 1])
    return parameters, _compact(match[1]), len(text[: match.start()].rstrip())


def _parameters(text: str) -> tuple[str, ...]:
    listed = _items(text)
    return () if listed == ("void",) else listed


def _names_a_class(text: str) -> bool:
    """Whether a typeinfo's subject is a class, rather than a type such as `char const*` or `void (int)`."""
    outlined = re.sub(r"\)(?: const)?(?: &&?)?::", "::", outline(text))
    return not (outlined.endswith(")") and "'" not in outlined) and not re.search(r"[ *&]|^std::nullptr_t$", outlined)


def _innermost_declarator(text: str) -> tuple[str, str, str]:
    """Unwrap `int (*f(char))(long)` to the parentheses that hold the name. Gives that text, its outline, the rest."""
    outlined, outer = outline(text), ""
    for _ in range(_MAX_DECLARATORS):
        match = _DECLARATOR.search(outlined) if ")(" in outlined or ") (" in outlined or "[" in outlined else None
        if match is None:
            break
        inner = text[match.start() + 1 : outlined.index(")", match.start())]
        pointer = re.match(r"(?:__\w+ ?)?(?:[\w:]+::)?[*&]", inner)
        if pointer is None:
            break
        outer += text[: match.start() + 1 + pointer.end()] + text[match.start() + 1 + len(inner) :]
        text = inner[pointer.end() :].strip()
        outlined = outline(text)
    return text, outlined, outer


def _name_parts(text: str, outlined: str) -> tuple[tuple[str, ...], str, str, tuple[str, ...] | None]:
    """Split a qualified name into its scope, last component, ABI tags and template arguments."""
    conversion = re.search(r"operator(?<!\woperator) (?!new\b|delete\b)\w", outlined)
    if conversion:
        outlined = outlined[: conversion.start()] + "_" * (len(outlined) - conversion.start())
    *scope, last = split_top_level(text, "::", outlined)
    last_outlined = outlined[len(outlined) - len(last) :]
    arguments = None
    if last_outlined.endswith(">") and (bracket := last_outlined.rfind("<")) > 0:
        last, arguments = last[:bracket], _items(last[bracket + 1 : -1])
    name, tag_mark, tags = last.partition("[abi:")
    return tuple(map(_compact, scope)), _compact(name), tag_mark + tags, arguments


@lru_cache(maxsize=1 << 12)
def _items(text: str) -> tuple[str, ...]:
    return tuple(map(_compact, split_top_level(text, ","))) if text.strip() else ()


@lru_cache(maxsize=1 << 12)
def _compact(text: str) -> str:
    """Drop every space that does not part two words."""
    return _LOOSE_SPACE.sub("", text)
