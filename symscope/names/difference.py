"""What differs between two signatures.

Each known variation has a pattern that finds its markers in a name, and a neutral spelling. Two names differ in
that aspect when their markers differ. Whatever still differs once every marker is made neutral is a difference
of structure: other parameters, another scope.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import compress
from operator import ne

from symscope.model.signature import Aspect, Difference, Signature

_VERSIONED_NAMESPACE = (
    r"(?<=::)(?:_{0,2}[vV]\d[\d_]*|lts_[\d_]+|[a-z][a-z0-9_]*?_v\d[\d_]*)::|(?<=[A-Za-z])_\d[\d_]*(?=::)"
)
# Each row: the aspect, text without which the pattern is not tried, the pattern, and the neutral spelling.
_VARIATIONS: tuple[tuple[Aspect, str, str, str], ...] = (
    ("string-abi", "cxx11", r"__cxx11::|\[abi:cxx11\]", ""),
    ("stdlib", "std::__", r"(?<=std::)__(?:1|2|ndk1|Cr)::(?:__fs::)?", ""),
    ("debug-mode", "__debug", r"(?<=std::)__debug::", ""),
    ("abi-tag", "[abi:", r"\[abi:\w+\]", ""),
    ("versioned-name", "::", _VERSIONED_NAMESPACE, ""),
    ("convention", "__", r"__(?<!\w__)(?:cdecl|stdcall|thiscall|fastcall|vectorcall|clrcall)\b ?", ""),
    ("class-key", " ", r"\b(?:class|struct|union|enum) ", ""),
    ("wchar", "", r"\b(?:wchar_t|unsigned short)\b", "wchar_t"),
    ("integer-width", "long", r"\blong(?: long)?\b(?! double)", "long"),
)
# The compared parts of a signature, in the order in which `_normalized` gives them.
STRUCTURE: tuple[Aspect, ...] = ("scope", "template-arguments", "parameters", "qualifiers", "result")
_INSIDE_TYPES: frozenset[Aspect] = frozenset({"class-key", "wchar", "integer-width", "convention"})
_TYPE_LISTS: frozenset[Aspect] = frozenset({"template-arguments", "parameters", "result"})
_BETWEEN_SCHEMES: frozenset[Aspect] = frozenset({"string-abi", "stdlib", "abi-tag", "convention", "class-key"})
_VERSION_SUFFIX = r"(?<=[A-Za-z])(?:_v?\d+)+$"

_Markers = dict[Aspect, tuple[str, ...]]


def compare(wanted: Signature, existing: Signature) -> Difference | None:
    """Find what differs between two signatures. None when they are not the same name at all."""
    aspects = (
        _compare_c(wanted, existing) if "c" in (wanted.scheme, existing.scheme) else _compare_cxx(wanted, existing)
    )
    return None if aspects is None else Difference(wanted, existing, frozenset(aspects))


def has_only_c_types(function: Signature) -> bool:
    """Whether C could declare a function with these parameters."""
    return function.parameters is not None and not any(re.search("[&<]|::", one) for one in function.parameters)


def unversioned(name: str) -> str:
    """Drop a release suffix: `u_strlen` for `u_strlen_72`."""
    return re.sub(_VERSION_SUFFIX, "", name) if name[-1:].isdigit() and len(name) < 1000 else name


def is_ordinary_number(difference: Difference, library_names: Callable[[], bytes]) -> bool:
    """Whether two C names differ by a number that is part of the name, as in `crc_32`, rather than a version.

    ICU ends every name with its release, and cuBLAS some with `_v2`. `library_names` gives the names of the library
    that has the existing one, each followed by a NUL.
    """
    if difference.wanted.scheme != "c" or "versioned-name" not in difference.aspects:
        return False
    wanted, existing = (side.name[len(unversioned(side.name)) :] for side in (difference.wanted, difference.existing))
    return "v" not in wanted + existing and not (existing and _most_end_with(library_names(), existing))


@lru_cache(maxsize=16)
def _most_end_with(names: bytes, suffix: str) -> bool:
    c_names = names.count(0) - names.count(b"\0_Z") - names.count(b"\0__Z") - names.count(b"\0?")
    return 2 * names.count(f"{suffix}\0".encode()) >= c_names


def base_name(signature: Signature) -> str:
    """What two names must share to be compared at all. `typeinfo for void (std::string)` has no such part."""
    if signature.scheme == "c":
        return unversioned(signature.name)
    return "" if signature.special and not signature.scope and not signature.name.isidentifier() else signature.name


def neutral_scope(signature: Signature) -> str:
    """The scope with every known variation made neutral."""
    return _normalized(signature, False)[0][0]


def neutral_arguments(signature: Signature) -> tuple[str, ...]:
    """The template arguments and the parameters, likewise."""
    return tuple(_normalized(signature, False)[0][1:3])


def _compare_c(wanted: Signature, existing: Signature) -> set[Aspect] | None:
    if wanted.scheme != existing.scheme:
        cxx = existing if wanted.scheme == "c" else wanted
        is_free = not (cxx.scope or cxx.special or cxx.template_arguments is not None)
        return {"linkage"} if is_free and wanted.name == existing.name else None
    if wanted.name != existing.name:
        return {"versioned-name"} if unversioned(wanted.name) == unversioned(existing.name) else None
    return {"convention"} if wanted.convention != existing.convention else set()


def _compare_cxx(wanted: Signature, existing: Signature) -> set[Aspect] | None:
    if (base_name(wanted), wanted.special) != (base_name(existing), existing.special):
        return None
    across = wanted.scheme != existing.scheme
    wanted_parts, wanted_markers = _normalized(wanted, across)
    existing_parts, existing_markers = _normalized(existing, across)
    aspects = set(compress(STRUCTURE, map(ne, wanted_parts, existing_parts)))
    varied = {aspect for aspect, _ in wanted_markers.items() ^ existing_markers.items()}
    if aspects & _TYPE_LISTS:
        varied -= _INSIDE_TYPES  # Once the types differ, their markers say nothing more.
    if across:
        return aspects | (varied - _BETWEEN_SCHEMES) | {"scheme"}
    if wanted.convention != existing.convention:
        varied.add("convention")
    if wanted.access != existing.access:
        varied.add("access")
    return aspects | varied


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(pattern) for _, _, pattern, _ in _VARIATIONS]


@lru_cache(maxsize=1 << 14)
def _normalized(signature: Signature, across_schemes: bool) -> tuple[list[str], _Markers]:
    """The compared parts with every variation made neutral, and each variation's markers."""
    owner = "::".join((*signature.scope, "")) if base_name(signature) else signature.name
    parts = (
        _neutral(owner + signature.abi_tags, across_schemes),
        _neutral_list(signature.template_arguments, across_schemes),
        _neutral_list(signature.parameters, across_schemes),
        _neutral(signature.qualifiers, across_schemes),
        _neutral("" if across_schemes else signature.result or "", across_schemes),
    )
    return _gathered(parts)


@lru_cache(maxsize=1 << 14)
def _neutral_list(types: tuple[str, ...] | None, across_schemes: bool) -> tuple[str, _Markers]:
    """The same for a list of parameters or template arguments, which many functions share."""
    texts, markers = _gathered([_neutral(one, across_schemes) for one in types or ()])
    return "-" if types is None else ",".join(texts), markers


def _gathered(parts: Iterable[tuple[str, _Markers]]) -> tuple[list[str], _Markers]:
    texts = []
    markers: _Markers = {}
    for text, found in parts:
        texts.append(text)
        for aspect, some in found.items():
            markers[aspect] = markers.get(aspect, ()) + some
    return texts, markers


@lru_cache(maxsize=1 << 14)
def _neutral(text: str, across_schemes: bool) -> tuple[str, _Markers]:
    """The same for one type or scope. Few types make up the parameters of thousands of functions."""
    text = text.replace("__int64", "long long")
    if across_schemes:
        # MSVC prints `(void)`, `3` and `1` where the other scheme has `()`, `3ul` and `true`.
        text = re.sub(r"\b(\d+)u?l{0,2}\b", r"\1", text.replace("(void)", "()"))
        text = re.sub(r"\btrue\b", "1", re.sub(r"\bfalse\b", "0", text))
    markers: _Markers = {}
    for pattern, (aspect, trigger, _, neutral) in zip(_patterns(), _VARIATIONS, strict=True):
        if trigger in text and (found := pattern.findall(text)):
            markers[aspect] = tuple(found)
            text = pattern.sub(neutral, text)
    return text, markers
