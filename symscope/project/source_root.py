"""Finds the top of a project whose build files lie beside its sources, as in `build/vs2022` or `contrib/meson`."""

import os
from collections.abc import Sequence

from symscope.project.vendoring import is_inside


def root_above(folder: str, files: Sequence[str]) -> str:
    """`folder`, or the one up to three levels above it that takes in more of `files`. It stops at a `.git`."""
    root = above = folder
    for _ in range(3):
        parent = os.path.dirname(above)
        if os.path.lexists(os.path.join(above, ".git")) or parent == os.path.dirname(parent):
            break
        above = parent
        if any(is_inside(file, above) and not is_inside(file, root) for file in files):
            root = above
    return root
