"""Turns a signature into fragments: short strings of which its mangled name must hold one.

Demangling every name in a system's libraries takes seconds, so a search demangles only those that hold a fragment. A
fragment may include the NUL that stands before and after each name in a library's list of names.
"""

import re
from collections.abc import Sequence

from symscope.model.signature import Signature
from symscope.names.difference import unversioned
from symscope.names.namesakes import lasting_scope_word
from symscope.names.rust import WORDS_NOT_STORED

# Operator: its Itanium codes (unary and binary), then its MSVC code.
_OPERATORS = {
    " new": "nw 2", " delete": "dl 3", " new[]": "na _U", " delete[]": "da _V", "=": "aS 4", ">>": "rs 5",
    "<<": "ls 6", "!": "nt 7", "==": "eq 8", "!=": "ne 9", "[]": "ix A", "->": "pt C", "*": "de ml D",
    "++": "pp E", "--": "mm F", "-": "ng mi G", "+": "ps pl H", "&": "ad an I", "->*": "pm J", "/": "dv K",
    "%": "rm L", "<": "lt M", "<=": "le N", ">": "gt O", ">=": "ge P", ",": "cm Q", "()": "cl R", "~": "co S",
    "^": "eo T", "|": "or U", "&&": "aa V", "||": "oo W", "*=": "mL X", "+=": "pL Y", "-=": "mI Z",
    "/=": "dV _0", "%=": "rM _1", ">>=": "rS _2", "<<=": "lS _3", "&=": "aN _4", "|=": "oR _5", "^=": "eO _6",
    "<=>": "ss __M", " co_await": "aw __L",
}  # fmt: skip
_CONVERSION = "cv B"
_CLASS_TABLES = {"vtable": "TV", "VTT": "TT", "typeinfo": "TI", "typeinfo name": "TS"}
# Classes of `std` that the Itanium scheme abbreviates, so that their names never appear.
_ABBREVIATED = {
    "allocator": ("Sa",), "basic_string": ("Ss", "Sb"), "basic_istream": ("Si",), "basic_ostream": ("So",),
    "basic_iostream": ("Sd",),
}  # fmt: skip
_LONGEST_ABBREVIATED = len("14basic_iostream")
_BUILT_IN = {
    "void", "bool", "char", "wchar_t", "char8_t", "char16_t", "char32_t", "short", "int", "long", "__int128",
    "half", "float", "double", "__float128", "decimal32", "decimal64", "decimal128",
}  # fmt: skip
# Words of a demangled text that its mangled name need not hold.
_NOT_SPELLED_OUT = {"std", "operator", "char_traits", "nullptr_t", "__cxx11", "__1", "type", "const", *_ABBREVIATED}
_MAX_MARKS = 10
_IDENTIFIER = re.compile(r"[\w$]+")


def exact_fragments(signature: Signature) -> list[str]:
    """Fragments of the very symbol that this text stands for."""
    if signature.scheme == "msvc":
        return _msvc(signature, anchored=True)
    return _itanium(signature, anchored=True)


def telling_fragments(signature: Signature) -> list[str]:
    """`exact_fragments`, or a rarer one: a class template's instances differ only in their arguments."""
    if signature.scheme == "itanium" and not signature.special and "<" in "".join(signature.scope):
        longest = _any_identifier(signature)
        if longest and len(longest[0]) > _LONGEST_ABBREVIATED:
            return longest
    return exact_fragments(signature)


def local_fragments(signature: Signature) -> list[str]:
    """Fragments of the same symbol where it is local. A `static` function's name has an `L` before it."""
    scope, static = signature.scope, f"L{_source_name(signature.name)}"
    static = f"_ZN{''.join(map(_source_name, scope))}{static}" if scope else f"_Z{static}"
    return [*_c_fragments(signature), *([] if signature.scheme == "c" else leading_fragments(signature)), static]


def namesake_fragments(signature: Signature, *, both_schemes: bool) -> list[str]:
    """Fragments of whatever has the same last component: in any scope if it has one, and else also as a C name."""
    name = signature.name
    if signature.scope or signature.special or not _IDENTIFIER.fullmatch(name):
        itanium, msvc = _itanium(signature, anchored=False), _msvc(signature, anchored=False)
    else:
        itanium, msvc = [f"_Z{_source_name(name)}"], [f"?{name}@@", f"??${name}@"]
    own = {"itanium": itanium, "msvc": msvc}.get(signature.scheme)
    return (itanium + msvc if both_schemes or own is None else own) + _c_fragments(signature)


def context_fragments(signature: Signature) -> list[str]:
    """Fragments of the scope, of which a near miss must hold one. Other candidates need not be demangled."""
    word, is_root = lasting_scope_word(signature.scope)
    if not word:
        return ["\0"]
    is_too_short = is_root and len(word) <= 3 and word == signature.root
    return [_source_name(word), f"{word}@", f"{word}_"] if is_too_short else [word]


def namespace_marks(signatures: Sequence[Signature], *, both_schemes: bool = False) -> list[str]:
    """Words for the outermost namespaces: a library with none has nothing in them. Empty if that cannot be told."""
    marks: dict[str, None] = {}
    for signature in signatures:
        root = signature.root if signature.scope and "<" not in signature.scope[0] else None
        if not root or root == "std" or not _IDENTIFIER.fullmatch(root) or "(" in signature.qualified_name:
            return []
        by_scheme = {"itanium": _source_name(root), "msvc": f"{root}@@"}
        own = list(by_scheme.values()) if both_schemes else [by_scheme[signature.scheme]]
        marks |= dict.fromkeys(own if unversioned(root) == root else [unversioned(root) + "_"])
    return list(marks) if len(marks) <= _MAX_MARKS else []


def leading_fragments(signature: Signature) -> list[str]:
    """Fragments with which the mangled name begins. Being at the start of names, these are found fastest."""
    name, scope = signature.name, signature.scope
    if signature.scheme == "itanium" and signature.special in _CLASS_TABLES and _is_plain_class(signature):
        return [f"_Z{_CLASS_TABLES[signature.special]}N{''.join(map(_source_name, (*scope, name)))}"]
    if signature.scheme == "msvc" or signature.special or "(" in "".join(scope) or not scope:
        is_plain_global = not scope and not signature.special and signature.scheme != "msvc" and name.isidentifier()
        return [f"_Z{_source_name(name)}"] if is_plain_global else exact_fragments(signature)
    chains = ["St"] if scope[0] == "std" else [""]
    for part in scope[scope[0] == "std" :]:
        identifier = match[0] if (match := _IDENTIFIER.match(part)) else ""
        abbreviations = _ABBREVIATED.get(identifier, ()) if chains == ["St"] else ()
        chains = [chains[0] + (_source_name(identifier) if identifier else ""), *abbreviations]
        if identifier != part:
            break
    else:
        operator = _operator_codes(name)
        endings = operator[:-1] if operator else ["D"] if name.startswith("~") else [_source_name(name)]
        chains = [chains[0] + ending for ending in [*endings, *(["C"] if name == scope[-1] else [])]]
    qualifiers = "".join(code for word, code in (("volatile", "V"), ("const", "K")) if word in signature.qualifiers)
    qualifiers += {0: "", 1: "R"}.get(signature.qualifiers.count("&"), "O")
    if not _IDENTIFIER.fullmatch(name.lstrip("~")) and not _operator_codes(name):
        return exact_fragments(signature)
    return [("_Z" if scope == ("std",) else f"_ZN{qualifiers}") + chain for chain in chains]


def rust_fragments(signature: Signature) -> tuple[list[str], list[str]]:
    """The leading and the telling fragments of a Rust path. It has no parameters, so it looks like C++ data."""
    if signature.scheme != "itanium" or not signature.scope or signature.special or signature.parameters is not None:
        return [], []
    path = signature.qualified_name
    # Both schemes respell a letter that is not ASCII, and keep those around it.
    words = [word for word in re.findall(r"[A-Za-z]\w*", path, re.ASCII) if word not in WORDS_NOT_STORED]
    is_as_in_cxx = re.fullmatch(r"[\w:]+", path, re.ASCII) is not None
    leading = ["_RN", "_RIN", *([] if is_as_in_cxx else ["17h"])]
    return leading, [signature.name] if is_as_in_cxx else [max(words, key=len)] if words else leading


def _is_plain_class(signature: Signature) -> bool:
    """Whether each part of a nested name is mangled as it is written, which is not so of templates or of `std`."""
    parts = (*signature.scope, signature.name)
    return len(parts) > 1 and parts[0] != "std" and all(map(_IDENTIFIER.fullmatch, parts))


def _c_fragments(signature: Signature) -> list[str]:
    if signature.scope or signature.special:
        return []
    name, stem = signature.name, unversioned(signature.name)
    forms = [name + "\0", name + "@"]
    if signature.scheme == "c":
        forms += [stem + "\0", stem + "_"]
    return [start + form for start in ("\0", "\0_", "\0@", "\0__imp_", "\0__imp__", "\0__imp_@") for form in forms]


def scope_fragments(scope: tuple[str, ...]) -> list[str]:
    """Fragments of any member of a class or namespace."""
    names = [part.partition("<")[0] for part in scope]
    if any("<" in part for part in scope):
        return [_source_name(names[-1]), f"@?${names[-1]}@"]
    itanium = "".join(map(_source_name, names))
    msvc = "@".join(reversed(names)) + "@@"
    return [f"_ZN{itanium}", f"_ZNK{itanium}", *(mark + msvc for mark in ("@", "?0", "?1"))]


def _source_name(identifier: str) -> str:
    """Mangle an identifier as Itanium's <source-name>: its length, then itself."""
    return f"{len(identifier.encode('utf-8', 'replace'))}{identifier}"


def _enclosing_name(signature: Signature) -> tuple[str, bool]:
    """The enclosing class or namespace, and whether the member's own name follows it directly when mangled."""
    parent = signature.scope[-1] if signature.scope else ""
    match = _IDENTIFIER.match(parent)
    return (match[0], match[0] == parent) if match else ("", False)


def _is_structor(signature: Signature, owner: str) -> bool:
    is_local = bool(owner) and "(" in signature.scope[-1].rpartition(">")[2]
    return signature.name.startswith("~") or (bool(owner) and signature.name == owner and not is_local)


def _operator_codes(name: str) -> list[str] | None:
    if not name.startswith("operator") or _IDENTIFIER.fullmatch(name):
        return None
    if name.startswith('operator""'):
        return ["li", "__K"]
    return _OPERATORS.get(name.removeprefix("operator"), _CONVERSION).split()


def _itanium(signature: Signature, anchored: bool) -> list[str]:
    name = signature.name
    owner, adjacent = _enclosing_name(signature)
    operator = _operator_codes(name)
    if operator or _is_structor(signature, owner):
        codes = operator[:-1] if operator else ["D"] if name.startswith("~") else ["C"]
        if not owner:
            return [f"_Z{code}" for code in codes] if not signature.scope else _any_identifier(signature)
        owners = ["St"] if owner == "std" else [_source_name(owner)]
        if owner in ("std", "__1", "__cxx11") and not anchored:
            owners = ["St", "St3__1", "St7__cxx11"]
        fragments = [prefix + code for prefix in owners for code in (codes if adjacent else "IB")]
        if adjacent and not anchored:
            fragments.append(f"{_source_name(owner)}B")
        # A constructor of `foo::foo` and a function `foo` in namespace `foo` look alike as text.
        fragments += [_source_name(name) * 2] if name == owner else []
        return fragments + [f"{lead}{code}" for code in _ABBREVIATED.get(owner, ()) for lead in ("N", "NK")]
    if not _IDENTIFIER.fullmatch(name) or (signature.special and name in _BUILT_IN):
        return _any_identifier(signature)
    if signature.special and name in _ABBREVIATED:
        return [_source_name(name), *(lead + code for code in _ABBREVIATED[name] for lead in "VITS")]
    if anchored and adjacent and owner != "std" and signature.special != "construction vtable":
        return [_source_name(owner) + _source_name(name)]
    return [_source_name(name)]


def _any_identifier(signature: Signature) -> list[str]:
    """Use the longest name of a class or namespace in the text, for closures and the tables of unnamed types."""
    names = re.findall(r"(?<![\w'])(\w+)(?=::)|(?<=::)(\w+)", signature.qualified_name)
    usable = [name for pair in names for name in pair if name and name not in _NOT_SPELLED_OUT]
    if usable and signature.special != "construction vtable":
        return [_source_name(max(usable, key=len))]
    return ["_ZT", "_ZG"] if signature.special else ["_ZZ"] if signature.scope else []


def _msvc(signature: Signature, anchored: bool) -> list[str]:
    name = signature.name
    owner, plain = _enclosing_name(signature)
    is_template = bool(signature.scope) and signature.scope[-1].startswith(f"{owner}<")
    parent = f"{owner}@" if plain else f"?${owner}@" if is_template else ""
    if signature.special:
        return [f"??_{table}{mark}{name}@" for table in "78" for mark in ("", "?$")]
    operator = _operator_codes(name)
    if operator or _is_structor(signature, owner):
        code = operator[-1] if operator else "1" if name.startswith("~") else "0"
        if signature.template_arguments is not None or (parent.startswith("?$") and anchored):
            return [f"??{code}{parent}", f"??$?{code}"]
        return [f"??{code}{parent}", *([f"?{name}@0"] if name == owner else [])]
    if not _IDENTIFIER.fullmatch(name):
        # Compiler-made members, such as `scalar deleting destructor', have a code in place of a name.
        return [parent] if parent else ["??_"] if anchored else []
    if not anchored:
        return [f"?{name}@", f"??${name}@"]
    return [f"?${name}@"] if signature.template_arguments is not None else [f"?{name}@{parent}"]
