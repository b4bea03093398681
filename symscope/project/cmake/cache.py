"""A configured build folder, as its CMakeCache.txt describes it."""

import os
import re
from typing import NamedTuple

from symscope.libraries.optional_files import is_local_folder
from symscope.project.build_text import read_text
from symscope.project.depfiles import absolute


class Cache(NamedTuple):
    folder: str
    """As CMake spells it in its records, which a link on the way may make other than the user's spelling."""
    root: str
    values: dict[str, str]

    @property
    def generator(self) -> str:
        return self.values.get("CMAKE_GENERATOR", "")


def read_cache(folder: str) -> Cache | None:
    """None for a build folder that was copied from elsewhere, whose records are of another tree."""
    values = dict(re.findall(r"(?m)^([\w.+-]+):\w+=(.*)", read_text(os.path.join(folder, "CMakeCache.txt"))))
    own, root = values.get("CMAKE_CACHEFILE_DIR", ""), values.get("CMAKE_HOME_DIRECTORY", "")
    if not (is_local_folder(own) and is_local_folder(root) and os.path.samefile(own, folder)):
        return None
    return Cache(os.path.normpath(own), os.path.normpath(root), values)


def target_folders(cache: Cache) -> dict[str, str]:
    """For each target's name, the folder in which it is built. Stale targets' folders stay on disk, but not here."""
    listed = read_text(os.path.join(cache.folder, "CMakeFiles", "TargetDirectories.txt"))
    return {
        name: absolute(folder, cache.folder) for folder, name in re.findall(r"(?m)^(.+)/CMakeFiles/(.+)\.dir$", listed)
    }
