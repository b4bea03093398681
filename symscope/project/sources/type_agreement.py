"""Compares types as a source writes them with types as a demangler prints them."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from symscope.names.brackets import split_top_level
from symscope.project.sources.lexing import flattened

Agreement = Literal["same", "unclear", "other"]

_MAX_DEPTH = 12
_NOISE = re.compile(r"\b(?:class|struct|enum|union|typename|volatile|noexcept|__cdecl|__restrict|__ptr64)\b")
_INLINE_NAMESPACE = re.compile(r"\b__(?:cxx11|1|ndk1|debug)::")
_BUILT_IN = frozenset([
    "void", "bool", "char", "wchar_t", "char8_t", "char16_t", "char32_t", "short", "int", "long", "signed", "unsigned",
    "float", "double", "__int128", "...",
])  # fmt: skip
_LONG = ("long", "long long")
_UNSIGNED_LONG = ("long unsigned", "long long unsigned")
# What each alias is on 64-bit systems.
_ALIASES = {
    "int8_t": ("char signed",), "uint8_t": ("char unsigned",), "int16_t": ("short",), "uint16_t": ("short unsigned",),
    "int32_t": ("int",), "uint32_t": ("unsigned",),
    **dict.fromkeys(["int64_t", "ptrdiff_t", "ssize_t", "intptr_t", "intmax_t", "streamsize"], _LONG),
    **dict.fromkeys(["uint64_t", "size_t", "uintptr_t", "uintmax_t"], _UNSIGNED_LONG),
}  # fmt: skip
_OF_CHARACTERS = re.compile(r"(w?)(string|string_view|[io]?(?:string|f)stream|[io]stream|iostream|streambuf)")
_DEFAULT_ARGUMENTS = frozenset(["allocator", "char_traits", "less", "hash", "equal_to", "default_delete"])
_STANDARD_CLASS = re.compile(r"basic_\w+|vector|(?:unordered_)?(?:map|set)|list|deque|\w+_ptr|function|pair|optional")


class _Type(NamedTuple):
    path: tuple[str, ...]
    """A built-in type is one component, of its words in order."""
    arguments: tuple[str, ...]
    layers: tuple[str, ...]
    """`const`, `*` and `&`, from the inside out."""
    parameters: tuple[str, ...] | None
    """Those of a function type, which the rest describes the result of."""

    @property
    def is_built_in(self) -> bool:
        return _BUILT_IN.issuperset(self.path[-1].split()) or self.path[-1].isdigit()


def parameters_agreement(written: Sequence[str], printed: Sequence[str], depth: int = 0) -> Agreement:
    if len(written) != len(printed):
        return "other"
    return worst(_agreement(one, other, depth, is_parameter=True) for one, other in zip(written, printed, strict=True))


def arguments_agreement(written: Sequence[str], printed: Sequence[str], depth: int = 0) -> Agreement:
    """Compare template arguments, of which the source may leave out the last."""
    pairs = [_agreement(one, other, depth, is_parameter=False) for one, other in zip(written, printed, strict=False)]
    left_out = {text.partition("<")[0].rpartition(":")[2] for text in printed[len(written) :]}
    is_whole = len(written) <= len(printed) and left_out <= _DEFAULT_ARGUMENTS
    return worst([*pairs, "same" if is_whole else "unclear"])


def worst(agreements: Iterable[Agreement]) -> Agreement:
    found = set(agreements)
    return "other" if "other" in found else "unclear" if "unclear" in found else "same"


def _agreement(written_text: str, printed_text: str, depth: int, *, is_parameter: bool) -> Agreement:
    written, printed = _parsed(written_text, is_parameter), _parsed(printed_text, is_parameter)
    if written is None or printed is None or depth > _MAX_DEPTH:
        return "unclear"
    named = _names_agreement(written, printed, depth)
    if written.parameters is not None and printed.parameters is not None:
        named = worst([named, parameters_agreement(written.parameters, printed.parameters, depth + 1)])
    elif written.parameters is not None or printed.parameters is not None:
        return "unclear" if named == "unclear" and written.parameters is None else "other"
    if written.layers == printed.layers:
        return named
    if named != "unclear" or written.path[-1] == printed.path[-1]:
        return "other"
    # An alias can hide inner layers, but not outer ones.
    outer, all_layers = ("".join(layer for layer in side.layers if layer != "const") for side in (written, printed))
    return "unclear" if outer.endswith("&&") or all_layers.endswith(outer) else "other"


def _names_agreement(written: _Type, printed: _Type, depth: int) -> Agreement:
    name, wanted = written.path[-1], printed.path[-1]
    if name in _ALIASES:
        is_32_bit = len(_ALIASES[name]) > 1 and wanted in ("int", "unsigned") and "64" not in name
        return "same" if wanted in _ALIASES[name] else "unclear" if is_32_bit else "other"
    if written.is_built_in:
        return "same" if name == wanted else "other"
    if name != wanted:
        return "other" if written.path[:-1] == ("std",) and _STANDARD_CLASS.fullmatch(name) else "unclear"
    components = iter(printed.path)
    scoped: Agreement = "same" if all(part in components for part in written.path) else "unclear"
    # Inside a class template, its own name needs no arguments.
    arguments = arguments_agreement(written.arguments, printed.arguments, depth + 1) if written.arguments else "same"
    return worst([scoped, arguments])


def _parsed(text: str, is_parameter: bool) -> _Type | None:
    """None for what this does not take apart, such as a pointer to a member or to an array."""
    text = _INLINE_NAMESPACE.sub("", _NOISE.sub(" ", text)).replace("__int64", "long long").strip()
    flat = flattened(text)
    parameters = None
    if function := re.search(r"(\(\s*\)\s*)?\((\s*)\)$", flat):
        if "decltype" in flat or text[function.start() : function.start(2) - 1].strip("(* )"):
            return None
        inside = text[function.start(2) : function.end(2)]
        parameters = () if inside.strip() in ("", "void") else tuple(split_top_level(inside, ",", flattened(inside)))
        flat = flat[: function.start()]
    elif is_parameter and flat.count("[") == 1:
        flat, is_parameter = flat.partition("[")[0] + "*", False
    if re.search(r"[^\w\s:<>*&.]", flat):
        return None
    layers = re.findall(r"\bconst\b|\*|&&?", flat)
    if is_parameter and layers[-1:] == ["const"]:
        layers.pop()
    brackets = re.search(r"<(\s*)>(?:\s|const|[*&])*$", flat)
    inside = text[brackets.start(1) : brackets.end(1)] if brackets else ""
    arguments = tuple(split_top_level(inside, ",", flattened(inside))) if inside.strip() else ()
    words = re.findall(r"[\w.]+", re.sub(r"\bconst\b", " ", flat))
    if not words:
        return None
    if _BUILT_IN.issuperset(words):
        words = [_built_in_name(words)]
    elif number := re.fullmatch(r"(\d+)[uUlL]*", words[0]):
        words = [number[1]]
    elif words[:-1] in ([], ["std"]) and (short := _OF_CHARACTERS.fullmatch(words[-1])):
        words, arguments = [*words[:-1], f"basic_{short[2]}"], ("wchar_t" if short[1] else "char",)
    return _Type(tuple(words), arguments, tuple(layers), parameters)


def _built_in_name(words: list[str]) -> str:
    implied = ("int",) if "char" in words else ("int", "signed")
    return " ".join(sorted(word for word in words if word not in implied)) or "int"
