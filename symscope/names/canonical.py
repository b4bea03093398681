"""One form under which GNU's, LLVM's and Microsoft's text for a symbol are equal.

The symbol index stores hashes of this form: a change to what `canonical` returns needs a new
CANONICAL_VERSION and a rebuilt index.
"""

import re
from functools import lru_cache

from symscope.names.brackets import outline, split_top_level

CANONICAL_VERSION = 1
# Longer text, far past any real name's, is kept whole and compared as it stands.
LONGEST_PARSED = 100_000

_CHAR_TRAITS = "<char, std::char_traits<char>"
_ABBREVIATIONS = {
    "string": f"std::basic_string{_CHAR_TRAITS}, std::allocator<char>>",
    "istream": f"std::basic_istream{_CHAR_TRAITS}>",
    "ostream": f"std::basic_ostream{_CHAR_TRAITS}>",
    "iostream": f"std::basic_iostream{_CHAR_TRAITS}>",
}
_ABBREVIATION = re.compile(r"std::(string|[io]stream|iostream)\b")

# Each row: text without which the pattern is not tried, the pattern, and the spelling kept.
_RESPELLINGS = (
    ("nullptr", r"\((?:decltype\(nullptr\)|std::nullptr_t)\)0", "nullptr"),
    ("nullptr", r"decltype\(nullptr\)", "std::nullptr_t"),
    ("const const", r"\bconst(?: const\b)+", "const"),
    ("{default arg", r"\{default arg#\d+\}::", ""),
    ("auto:", r"\bauto:\d+", "auto"),
    ("{parm#", r"\{parm#\d+\}", "fp"),
    ("decltype", r"\bfp\d+\b", "fp"),
    ("[clone ", r" \[clone (\.[\w.]+)\]", r"\1"),
    (" (.", r" \((\.[\w.]+)\)$", r"\1"),
    ("thread-local ", r"thread-local initialization routine", "TLS init function"),
    ("thread-local ", r"thread-local wrapper routine", "TLS wrapper function"),
    ("reference temporary #", r"reference temporary #\d+", "reference temporary"),
    (" _Complex", r" _Complex\b", " complex"),
    ("__ptr64", r" ?\b__ptr64\b", ""),
    ("__declspec(", r"__declspec\(dllimport\) ?", ""),
    ("structor", r"destructor(?=[\w ]{0,20}')", "dtor"),
    ("structor", r"constructor(?=[\w ]{0,20}')", "ctor"),
    ("anonymous", r"`anonymous[ -]namespace'", "(anonymous namespace)"),
    # Microsoft prints no return type before a conversion operator.
    (
        "::operator ",
        r"^((?:\w+: )(?:virtual )?).{1,2000}? ?(__\w{4,10} \S.{0,2000}::operator (?!new\b|delete\b)\w)",
        r"\1\2",
    ),
)
_DEPENDENT_TYPE = re.compile(r"::type\b|enable_if|decltype")
_LOCAL_SCOPE = re.compile(r"\)(?: ?const)?(?: ?&&?)?::")
_MSVC_KEYWORD = re.compile(
    r"\b__(?:cdecl|stdcall|thiscall|fastcall|vectorcall|clrcall|int64)\b|^(?:public|private|protected):"
    r"|\b(?:class|struct|enum|union) |`\w"
)
# Local scopes nested deeper than this, as no real name is, keep their spelling rather than cost quadratic time.
_MAX_LOCAL_DEPTH = 24


def looks_like_msvc(text: str) -> bool:
    return _MSVC_KEYWORD.search(text) is not None


def respelled(text: str) -> str:
    """The text with one spelling for each thing that demanglers spell differently. Spacing is kept."""
    for trigger, pattern, spelling in _RESPELLINGS:
        if trigger in text:
            text = re.sub(pattern, spelling, text)
    if "{" in text:
        text = _closures_as_llvm_prints_them(text)
    return _ABBREVIATION.sub(lambda match: _ABBREVIATIONS[match[1]], text)


def canonical(text: str) -> str:
    """The key under which a demangled name is looked up. It is not meant to be read."""
    if len(text) > LONGEST_PARSED:
        return "".join(text.split())
    text = respelled(text.strip())
    if _LOCAL_SCOPE.search(text) and not looks_like_msvc(text):
        text = _without_enclosing_results(text, _MAX_LOCAL_DEPTH)
    elif _DEPENDENT_TYPE.search(text) and not looks_like_msvc(text):
        text = _without_dependent_result(text)
    elif "(" not in text and "const" in text:
        # Microsoft repeats a pointee's `const` on a pointer variable.
        text = re.sub(r"(const ?\*) ?const (?=[\w:]+$)", r"\1", text)
    if "decltype" in text:
        # Drop the parentheses, which the demanglers put around expressions differently.
        text = text.replace("(", "").replace(")", "")
    return "".join(text.split())


def _closures_as_llvm_prints_them(text: str) -> str:
    """Rewrite `{lambda(int)#2}` as `'lambda0'(int)`."""
    pieces: list[str] = []
    unnumbered: list[int] = []
    for piece in re.split(r"(\{(?:lambda|unnamed type)|#\d{1,9}\})", text):
        if piece in ("{lambda", "{unnamed type"):
            unnumbered.append(len(pieces))
            pieces.append("'" + piece[1:].split()[0])
        elif unnumbered and re.fullmatch(r"#\d{1,9}\}", piece):
            number = int(piece[1:-1])
            pieces[unnumbered.pop()] += f"{number - 2 if number > 1 else ''}'"
        else:
            pieces.append(piece)
    return "".join(pieces)


def name_start(outlined: str, end: int) -> int:
    """Where the qualified name that ends at `end` begins, given the text's outline."""
    operator = re.search(r"operator(?<!\woperator)\b", outlined[:end])
    end = operator.start() if operator else end
    return max(map(outlined[:end].rfind, " *&")) + 1


def _without_dependent_result(text: str) -> str:
    """Drop a return type such as `enable_if<...>::type`, whose expressions no two demanglers print alike."""
    outlined = outline(text)
    start = name_start(outlined, max(outlined.rfind("("), 0))
    return text[start:] if _DEPENDENT_TYPE.search(text, 0, start) else text


@lru_cache(maxsize=64)
def _without_enclosing_results(text: str, depth: int) -> str:
    """Drop the `int` of `int f<T>()::x` at every level, since LLVM prints it and GNU does not."""
    if not depth or not _LOCAL_SCOPE.search(text):
        return text
    outlined = outline(text)
    if local := _LOCAL_SCOPE.search(outlined):
        kind = outlined.find(" for ", 0, local.start())
        keep = kind + len(" for ") if kind >= 0 else 0
        start = max(keep, name_start(outlined, max(outlined.rfind("(", 0, local.start()), 0)))
        text, outlined = text[:keep] + text[start:], outlined[:keep] + outlined[start:]
    pieces: list[str] = []
    done = 0
    for inside in re.finditer(r"(?<=[<(])_+(?=[>)])", outlined):
        items = split_top_level(text[inside.start() : inside.end()], ",")
        pieces += text[done : inside.start()], ",".join(_without_enclosing_results(i, depth - 1) for i in items)
        done = inside.end()
    return "".join(pieces) + text[done:]
