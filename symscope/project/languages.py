"""The language of a source file, under CMake's names."""

import os

from symscope.model.project import Language

_LANGUAGES: dict[str, Language] = {
    ".c": "C", ".m": "C", ".cc": "CXX", ".cpp": "CXX", ".cxx": "CXX", ".c++": "CXX", ".C": "CXX", ".mm": "CXX",
    ".cu": "CUDA", ".s": "ASM", ".S": "ASM",
}  # fmt: skip


def language_of(path: str) -> Language | None:
    """None for a header, and for anything else that is not compiled by itself."""
    suffix = os.path.splitext(path)[1]
    return _LANGUAGES.get(suffix) or _LANGUAGES.get(suffix.lower())
