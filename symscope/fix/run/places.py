"""The folders that a typed command names, and those in which its project may have its root."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from symscope.formats.source import is_share_or_device
from symscope.libraries.optional_files import entries, is_local_folder, text_of

_MOST_WORDS = 500
_MOST_PLACES = 16
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|([^\s;&|()<>"']+)""")
_BUILD_FILES = (
    "CMakeLists.txt", "CMakeCache.txt", "meson.build", "build.ninja", "Makefile", "makefile", "Cargo.toml", "setup.py",
    ".sln", ".slnx", ".vcxproj",
)  # fmt: skip
# Where a build folder records its sources' folder.
_SOURCE_RECORDS = {
    "CMakeCache.txt": r"(?m)^CMAKE_HOME_DIRECTORY:INTERNAL=([^\r\n]+)",
    "meson-info/meson-info.json": r'"source": "([^"]+)"',
}


def places_named(command: Sequence[str]) -> list[str]:
    """Each folder that exists and is named, or that holds a file that is named: `-C x`, `-Bx`, `x/Cargo.toml`."""
    places: dict[str, None] = {}
    starts, previous = [""], ""
    for word in list(_words(command))[:_MOST_WORDS]:
        folder = next(filter(None, (_folder_of(starts, path) for path in _paths_in(word))), None)
        if folder:
            places[folder] = None
            if previous in ("cd", "pushd", "/d", "-C"):
                starts.insert(0, folder)
        previous = word
    return list(places)[:_MOST_PLACES]


def possible_roots(places: Sequence[str]) -> list[str]:
    """The current folder, the places and the sources of any that is a build folder, with all their parents."""
    folders = [".", *places]
    folders += [source for folder in folders for source in _recorded_sources(folder)]
    real = [Path(os.path.realpath(folder)) for folder in folders]
    return list(dict.fromkeys(str(root) for folder in real for root in (folder, *folder.parents)))


def has_build_files(folder: str) -> bool:
    return any(name.endswith(_BUILD_FILES) for name in entries(folder))


def _words(command: Sequence[str]) -> Iterator[str]:
    """Each argument, and the words of one that may be a shell's script."""
    for argument in command:
        inner = ["".join(groups) for groups in _WORD.findall(argument)]
        yield from [argument] if inner == [argument] else [argument, *inner]


def _paths_in(word: str) -> list[str]:
    if word.startswith(("-B", "-C", "-S", "-f")):
        return [word[2:]]
    if word.startswith("--"):
        return [word.partition("=")[2]]
    return [] if word.startswith("-") else [word]


def _folder_of(starts: Sequence[str], written: str) -> str | None:
    """A relative path may start in any folder that the command has entered, the latest first."""
    if not written or is_share_or_device(written):
        return None
    for path in (os.path.join(start, written) for start in starts):
        if os.path.isdir(path):
            return os.path.abspath(path)
        # A program that is yet to be built counts too, if its folder is there.
        if os.path.dirname(written) and os.path.isdir(os.path.dirname(path)) and not path.startswith("/dev/"):
            return os.path.abspath(os.path.dirname(path))
    return None


def _recorded_sources(folder: str) -> Iterator[str]:
    for name, pattern in _SOURCE_RECORDS.items():
        if (found := re.search(pattern, text_of(os.path.join(folder, name)))) and is_local_folder(found[1]):
            yield found[1]
