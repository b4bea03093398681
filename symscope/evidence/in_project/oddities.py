"""The words by which people mark a file, a target or a macro as for another use or platform."""

import os
import re
from collections.abc import Iterable

from symscope.model.target import Platform

_OTHER_USES = {"test", "testing", "example", "sample", "demo", "bench", "benchmark", "fuzz", "contrib", "doc", "attic"}
_STAND_INS = {"mock", "fake", "stub", "dummy", "old", "backup", "bak", "orig", "legacy", "deprecated", "unused"}
_FOR_TESTS = {"test", "testing", "unittest", "fuzzing"}
# A simulator's own files have such words too, but not at the end.
_STAND_IN_ENDING = re.compile(r"(?i)[-_.](sim|simulated|emu|emulated|noop)\.\w+$")
_COPY_ENDING = re.compile(r"(?i)[-_. ]*(v?\d+|copy|new|tmp|prev|alt)")
_WINDOWS, _APPLE = {"win", "win32", "win64", "window", "msvc"}, {"mac", "maco", "osx", "darwin", "apple"}
_OTHER_PLATFORMS: dict[Platform | None, set[str]] = {
    "elf": _WINDOWS | _APPLE,
    "macho": _WINDOWS | {"linux"},
    "pe": _APPLE | {"linux", "posix", "unix"},
}


def words_in(*texts: str) -> set[str]:
    """In lower case, and singular. `mockdb` is two."""
    words = re.findall(r"mock|fake|[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])", " ".join(texts))
    return {word.lower().removesuffix("s") for word in words} - {""}


def marks_of_file(relative: str, platform: Platform | None, *, is_beside_own: bool) -> set[str]:
    """A folder says nothing against a file if the link has others from it."""
    folder, name = os.path.split(relative)
    platforms = _OTHER_PLATFORMS.get(platform, set())
    marks = words_in(name) & (_STAND_INS | platforms - {"window", "mac"})
    marks.update(ending.lower() for ending in _STAND_IN_ENDING.findall(name))
    if not is_beside_own:
        marks |= words_in(folder) & (_OTHER_USES | _STAND_INS | platforms - {"window"})
    if "win" in platforms and re.search(r"(?i)(?<![a-z])windows(?![a-z])", relative):
        marks.add("windows")
    return marks


def marks_of_target(name: str) -> set[str]:
    return words_in(name) & (_STAND_INS | {"test"})


def marks_of_macro(macro: str) -> set[str]:
    """NDEBUG and its kin are the build type's to set."""
    return words_in(macro) & (_STAND_INS - {"old", "legacy", "deprecated"} | _FOR_TESTS | {"debug", "ndebug"})


def marks_of_copy(path: str, originals: Iterable[str]) -> set[str]:
    """The `v1` of `parser_v1.cpp`, beside `parser.cpp`."""
    stem, *others = (os.path.splitext(os.path.basename(one))[0] for one in (path, *originals))
    endings = (_COPY_ENDING.fullmatch(stem, len(other)) for other in others if stem.startswith(other))
    return {ending[1] for ending in endings if ending}
