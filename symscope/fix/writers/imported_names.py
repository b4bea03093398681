"""What CMake and pkg-config call a library of a fix: a known package's names, or those in the files beside it."""

import os
from typing import NamedTuple

from symscope.fix.writers.command_line import path_of
from symscope.fix.writers.user_build import UserBuild
from symscope.knowledge.library_packages import package_of_library
from symscope.knowledge.packages import packages
from symscope.libraries.entry import is_built_here
from symscope.libraries.link_names import LinkNames, link_names
from symscope.model.binary import file_name
from symscope.model.edit_kinds import Link
from symscope.model.package import Package
from symscope.model.report import Fix, LinkItem
from symscope.names.files import short_option, stem_of


class Imported(NamedTuple):
    """An imported target, and the call that defines it."""

    package: str
    """The arguments of `find_package`. Empty where CMake needs none."""
    target: str
    prefix: str | None = None
    """Where to look, for a copy that CMake would not find unaided."""


def imported_target(item: LinkItem, fix: Fix, build: UserBuild) -> Imported | None:
    """None where `find_package` would find another copy than this one, or none."""
    package, stem = _known(item)
    if not _is_usual(item, build) and not (package and package.gpu):
        return None
    names = package.cmake_names(stem) if package else None
    if package and names and (prefix := _prefix(package, names[0], item)) is not None:
        return Imported(*names, prefix or None)
    beside = _beside(item, fix)
    if beside.cmake_package and beside.cmake_target:
        return Imported(*(names or (beside.cmake_package, beside.cmake_target)), beside.prefix if item.folder else None)
    return None


def pkg_config_module(item: LinkItem, fix: Fix, build: UserBuild) -> str | None:
    """Only for a library in the system's folders, whose module pkg-config finds unaided."""
    if item.folder or build.toolchain == "msvc" or not _is_usual(item, build):
        return None
    package, stem = _known(item)
    if _path_at_hand(item, fix):
        return _beside(item, fix).pkg_config
    return package.libraries[stem].pkg_config if package and stem in package.libraries else None


def names_in_build_files(file: str) -> list[str]:
    """A library's stem and, for a known one, its imported target, its variables and its module."""
    package, stem = _known(LinkItem(file_name(file)))
    names = [stem_of(file)]
    if package and (cmake := package.cmake_names(stem)):
        names += [cmake[1], *(f"{cmake[0].partition(' ')[0]}_{ending}" for ending in ("LIBRARIES", "LIBRARY"))]
    module = package.libraries[stem].pkg_config if package and stem in package.libraries else None
    return [*names, module, f"{module}_dep"] if module else names


def _is_usual(item: LinkItem, build: UserBuild) -> bool:
    """Such a name stands for the host's shared library under its plain name, linked in the plain way."""
    is_plain = item.mode == "plain" and item.group is None and short_option(item.file, build.toolchain) is not None
    return is_plain and build.sdk is None and "-static" not in build.link_arguments


def _known(item: LinkItem) -> tuple[Package | None, str]:
    stem = stem_of(item.file)
    runtimes = (package for package in packages().values() if package.cmake and stem in package.link.values())
    package = package_of_library(stem) or next(runtimes, None)
    library = package.library_called(stem) if package else None
    if package and library is None and package.role == "library" and not package.cmake_names(stem):
        return None, stem  # It only stands in for one of the package's libraries.
    return package, library.stem if library else stem


def _prefix(package: Package, name: str, item: LinkItem) -> str | None:
    """What `find_package` needs to find this very copy: "" for nothing, and None if nothing serves."""
    if item.folder is None:
        return ""
    prefix = os.path.dirname(item.folder)
    if os.path.isfile(os.path.join(prefix, "share", "cmake", name, f"{name}Config.cmake")):
        return prefix
    headers = (os.path.join(item.folder, up, "include", "cuda_runtime.h") for up in ("..", "../.."))
    return "" if package.role == "cuda" and any(map(os.path.isfile, headers)) else None


def _beside(item: LinkItem, fix: Fix) -> LinkNames:
    path = _path_at_hand(item, fix)
    return link_names(path) if path and not is_built_here(path) else LinkNames()


def _path_at_hand(item: LinkItem, fix: Fix) -> str | None:
    if item.folder:
        return path_of(item)
    files = (edit.file for edit in fix.edits if isinstance(edit, Link) and edit.is_at_hand)
    return next((file for file in files if stem_of(file_name(file)) == stem_of(item.file)), None)
