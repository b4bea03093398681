"""Finds a source, a library or a macro in the text that a build file keeps under an `if`."""

import os
import re
from collections.abc import Collection, Iterable

from symscope.model.project import Guarded

_ABOUT_PLATFORM = re.compile(
    r"(?i)\b(?:win(?:32|dows)|msvc|apple|darwin|unix|linux|mingw|cygwin|android|emscripten|\w*bsd|os|uname\w*|get_id"
    r"|cmake_system_\w+|host_machine|platform(?:_id)?|\w*compiler_id|compile_language)\b"
)
_ABOUT_OPTION = re.compile(r"(?:\b|_)(?:WITH|USE|ENABLE)_|get_option")


def condition_on_source(guarded: Iterable[Guarded], source: str) -> str | None:
    return next((one.condition for one in guarded if any(names_source(w, source) for w in _words(one.text))), None)


def option_on(guarded: Iterable[Guarded], names: Collection[str]) -> str | None:
    """The condition on one of these libraries or macros. No user can turn a platform's on."""
    wanted = {name.lower() for name in names}
    for one in guarded:
        words = {re.sub(r"^(?:-l|[-/]D)", "", word).lower() for word in _words(one.text)}
        if words & wanted and _is_option(one.condition):
            return one.condition
    return None


def names_source(word: str, source: str) -> bool:
    """By the end of its path, or of its object's."""
    stem, suffix = os.path.splitext(word.replace(os.sep, "/"))
    own_stem, own_suffix = os.path.splitext(source.replace(os.sep, "/"))
    return suffix in (own_suffix, ".o", ".obj") and own_stem.endswith("/" + stem.lstrip("./"))


def _is_option(condition: str) -> bool:
    return bool(_ABOUT_OPTION.search(condition)) or not _ABOUT_PLATFORM.search(condition)


def _words(text: str) -> list[str]:
    return re.findall(r"(?:[\w+./-]|::)+", text)
