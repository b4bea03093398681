"""Demangles MSVC, Itanium and Rust names, on every host."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from symscope.model.signature import Scheme
from symscope.names.guard import BATCH, DEMANGLER
from symscope.names.rust import is_v0, rust_text

DLLIMPORT = "__declspec(dllimport) "

# 32-bit MinGW prints `__imp__f` without its first underscore.
_IMPORT_PREFIXES = ("__imp_", "_imp__")
_MANGLED_STARTS = ("?", "_Z", "__Z", "___Z")
_ARM64EC_MARK = "$$h"
_MAX_REWRITTEN_LENGTH = 1024
_MAX_REWRITES = 8
_MANGLED_IN_TEXT = (
    r"(?<![\w$?@])(?:__imp_|_imp_)?(?:\?[\w?$@]*(?:<[\w-]+>[\w?$@]*)*@[\w?$@]*"
    # Rust's legacy scheme is Itanium's, with dots inside the brackets that it writes as `$LT$`.
    r"|_{1,2}ZN\d\w*\$(?:\.{0,3}[\w$]+)*"
    r"|(?:_{1,3}Z|_{1,2}RI?N)[\w$]+(?:\.[a-z_]+(?:\.\d+)*)*)"
)


def without_import_prefix(name: str) -> str:
    return name[6:] if name.startswith("__imp_") else name[5:] if name.startswith("_imp__") else name


def has_import_prefix(name: str) -> bool:
    return name.startswith(_IMPORT_PREFIXES)


def scheme_of(name: str) -> Scheme:
    """The scheme of a name as a binary stores it. Rust's names count as Itanium's: their paths read and match alike."""
    bare = without_import_prefix(name)
    if bare.startswith("?"):
        return "msvc"
    is_itanium = bare.startswith(_MANGLED_STARTS) and bare.lstrip("_")[1:2].isalnum()
    return "itanium" if is_itanium or is_v0(bare) else "c"


def plain_texts(names: Sequence[str]) -> list[str]:
    """LLVM's text for each name, GNU's where LLVM has none, else "". `__imp_` and `@VERSION` are left out."""
    return _plain_texts_of(_mangled_parts(names))


def plain_texts_in_turn(names: Sequence[str]) -> Iterator[str]:
    """The same, for a caller with work to do on each: the next batch is demangled meanwhile."""
    parts = _mangled_parts(names)
    for start in range(0, len(parts), BATCH):
        texts = _plain_texts_of(parts[start : start + BATCH])
        if any(following := parts[start + BATCH : start + 2 * BATCH]):
            DEMANGLER.expect(following)
        yield from texts


def _plain_texts_of(parts: list[str]) -> list[str]:
    texts = _texts_of(parts, gnu=False)
    declined = [index for index, text in enumerate(texts) if not text and _is_itanium_entity(parts[index])]
    for fallback in (_texts_of_gcc_forms, partial(_texts_of, gnu=True)):
        declined = [index for index in declined if not texts[index]]
        for index, text in zip(declined, fallback([parts[index] for index in declined]), strict=True):
            texts[index] = text
    return texts


def _is_itanium_entity(name: str) -> bool:
    """Whether this is an Itanium name. The vector variants of math functions, `_ZGVbN2v_sin`, only look like one."""
    return scheme_of(name) == "itanium" and not re.match(r"_+ZGV[a-z][MN]", name)


def _texts_of_gcc_forms(parts: list[str]) -> list[str]:
    """Demangle two forms that GCC emits and LLVM declines, by rewriting them, for hosts without libstdc++.

    They are transaction clones, and argument packs that open with `I`, as they did before GCC 5, rather than `J`.
    """
    attempts: list[tuple[int, str, str]] = []
    for index, name in enumerate(parts):
        if name.startswith("_ZGTt"):
            attempts.append((index, "transaction clone for ", "_Z" + name[5:]))
        elif len(name) < _MAX_REWRITTEN_LENGTH:
            attempts.append((index, "", name.replace("II", "IJ")))
            openers = [match.start() for match in re.finditer("I", name)][:_MAX_REWRITES]
            attempts += [(index, "", f"{name[:at]}J{name[at + 1 :]}") for at in openers]
    texts = [""] * len(parts)
    for (index, prefix, _), text in zip(attempts, spelled_texts([a[2] for a in attempts], gnu=False), strict=True):
        if text and not texts[index]:
            texts[index] = prefix + text
    return texts


def spelled_texts(names: Sequence[str], *, gnu: bool) -> list[str]:
    """The text that one demangler gives. GNU's needs the host's libstdc++, and is all "" without it."""
    return _texts_of(_mangled_parts(names), gnu=gnu)


def _texts_of(parts: list[str], *, gnu: bool) -> list[str]:
    if not any(parts):
        return parts
    texts = DEMANGLER.demangle(parts, "gnu" if gnu else "llvm")
    return [
        rust_text(text) if part[:1] == "_" and "17h" in part else text for part, text in zip(parts, texts, strict=True)
    ]


def _mangled_parts(names: Sequence[str]) -> list[str]:
    return [name if name[:1] == "?" and _ARM64EC_MARK not in name else _mangled_part(name) for name in names]


def _mangled_part(name: str) -> str:
    bare = without_import_prefix(name)
    if not bare.startswith(_MANGLED_STARTS) and not is_v0(bare):
        return ""
    return bare.replace(_ARM64EC_MARK, "") if bare.startswith("?") else "_" + bare.lstrip("_").partition("@")[0]


def demangle_all(names: Iterable[str]) -> list[str]:
    """Each name as a person should see it. One that is not mangled, or is malformed, comes back unchanged."""
    names = list(names)
    rows = zip(names, plain_texts(names), strict=True)
    return [name if not text else text if name[0] == "?" else _with_affixes(name, text) for name, text in rows]


def _with_affixes(name: str, text: str) -> str:
    """Put back the `@VERSION` and the `__imp_` that the demangler was not given."""
    if scheme_of(name) == "itanium" and "@" in name:
        text += name[name.index("@") :]
    return DLLIMPORT + text if has_import_prefix(name) else text


def demangle_text(text: str) -> str:
    """Rewrite every mangled name inside any text."""
    pattern = re.compile(_MANGLED_IN_TEXT, re.ASCII)
    names = list(dict.fromkeys(pattern.findall(text)))
    readable = dict(zip(names, demangle_all(names), strict=True))
    return pattern.sub(lambda match: readable[match[0]], text)
