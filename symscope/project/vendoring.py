"""Tells the project's own files from those that it bundles or generates."""

import os
import re

_VENDOR_FOLDER = re.compile(
    r"(?i)(?:third|3rd)[-_]?party|vendor(?:ed)?|extern(?:als?)?|_?deps|subprojects|submodules|node_modules"
    r"|vcpkg(?:_installed)?|site-packages"
)


def is_inside(path: str, folder: str) -> bool:
    """By name alone: follow links first, where they matter."""
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_vendored(path: str, root: str, build_folder: str) -> bool:
    """Whether a file is outside the project, in its build folder, in a submodule, or in a folder for others' code."""
    if not is_inside(path, root) or (is_inside(path, build_folder) and not is_inside(root, build_folder)):
        return True
    folder = root
    for part in os.path.relpath(path, root).split(os.sep)[:-1]:
        folder = os.path.join(folder, part)
        if _VENDOR_FOLDER.fullmatch(part) or os.path.lexists(os.path.join(folder, ".git")):
            return True
    return False
