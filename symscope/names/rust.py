"""Rust's names, which hold a hash of the crate's build that their text leaves out.

A legacy name is an Itanium path that ends in the hash, with `$LT$` for `<` and `..` for `::`. LLVM's and Apple's
linkers read it as C++ and leave both in the text, and so does symscope's demangler. A v0 name begins with `_R`.
"""

import re

from symscope.names.brackets import outline

_HASH = r"::h[0-9a-f]{16}(?: \(\.[\w.]+\))?$"
_LONGEST_HASH = 100
_ESCAPES = {"SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ","}
_LEGACY = r"_{1,2}ZN\d.*17(h[0-9a-f]{16})E(?:\.[\w.]+)?"
# A nested path, and in it a crate. Less would take in C names such as `_RC4` and `_RINGCOUNT`.
_V0_STARTS = ("_RN", "_RIN", "__RN", "__RIN")
_V0 = r"_{1,2}RI?N[a-zCS](?=[NIMXYC])\w*?C(?:s[0-9a-zA-Z]{0,12}_)?u?\d"
_CRATE_FILE = r"(?:lib)?(\w+)(?:-[0-9a-f]{16})?\.[\w.]+"
_PARTS_OF_STD = ("std", "core", "alloc")

WORDS_NOT_STORED = frozenset({
    "as", "impl", "for", "dyn", "mut", "const", "fn", "unsafe", "extern", "closure", "shim", "vtable", "true", "false",
    "bool", "char", "str", "f32", "f64", "isize", "usize", "i8", "i16", "i32", "i64", "i128",
    "u8", "u16", "u32", "u64", "u128",
})  # fmt: skip
"""Words of a text for which the v0 scheme has a code."""


def is_v0(name: str) -> bool:
    return name.startswith(_V0_STARTS) and re.match(_V0, name) is not None


def is_rust_name(name: str) -> bool:
    return is_v0(name) or ("17h" in name and re.fullmatch(_LEGACY, name) is not None)


def hashes_in(name: str) -> list[str]:
    """What tells builds apart: a legacy name's one hash, or that of each crate in a v0 name."""
    if is_v0(name):
        return re.findall(r"Cs([0-9a-zA-Z]{1,12})_u?\d", name)
    return [legacy[1]] if (legacy := re.fullmatch(_LEGACY, name)) else []


def crate_in(text: str, file: str) -> str | None:
    """The crate that a file is named for, if this path is of that crate. Others hold instances of its generics."""
    named = re.fullmatch(_CRATE_FILE, file)
    if named is None:
        return None
    roots = re.findall(r"(?<![\w:])(\w+)::", text)
    return named[1] if not set(roots).isdisjoint(_PARTS_OF_STD if named[1] == "std" else [named[1]]) else None


def rust_text(text: str) -> str:
    """A legacy name as Rust spells it, without its hash. Any other text comes back unchanged."""
    hashed = _hash_of(text)
    return _without_escapes(text[: hashed.start()]) if hashed else text


def from_gnu_text(text: str) -> str:
    """Finish the work of GNU's demangler, which drops the hash and stops at the first letter that is not ASCII."""
    return _without_escapes(text) if "$u" in text and re.search(r"\$u(?:[89a-f]|\w\w+)[0-9a-f]\$", text) else text


def legacy_name(text: str) -> str | None:
    """The stored name of a text that still has its hash and its escapes. Only the hash tells two builds apart."""
    parts = text.split("::")
    if _hash_of(text) is None or not all(re.fullmatch(r"[A-Za-z_][\w$.]*", part, re.ASCII) for part in parts):
        return None
    return "_ZN" + "".join(f"{len(part)}{part}" for part in parts) + "E"


def implementing_type(part: str) -> str:
    """`a::P<u8>`, for a path's `<a::P<u8>>`, `<a::P<u8> as Trait>` or `<impl Trait for a::P<u8>>`."""
    inside = part[1:-1]
    words = re.search(r"(?:^impl\b.*\bfor\b|^impl\b|^) ?(.*?) ?(?:\bas\b|$)", outline(inside))
    return inside[words.start(1) : words.end(1)] if words else inside


def _hash_of(text: str) -> re.Match[str] | None:
    return re.compile(_HASH).search(text, len(text) - _LONGEST_HASH) if "::h" in text else None


def _without_escapes(text: str) -> str:
    # A component that would begin with `$` is given an underscore.
    path = re.sub(r"(?:^|(?<=::))_(?=\$)", "", text).replace("..", "::")
    return re.sub(r"\$(?:([A-Z]{1,2})|u([0-9a-f]{2,5}))\$", _unescaped, path)


def _unescaped(escape: re.Match[str]) -> str:
    character = _ESCAPES.get(escape[1], escape[0]) if escape[1] else chr(int(escape[2], 16))
    return character if character.isprintable() else escape[0]
