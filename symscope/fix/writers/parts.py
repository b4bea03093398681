"""A fix taken apart by the targets of the user's project that it changes or links."""

import os
from dataclasses import replace
from typing import NamedTuple

from symscope.fix.writers.user_build import UserBuild
from symscope.model.binary import file_name
from symscope.model.edit import Edit
from symscope.model.edit_kinds import CompileSource, DeviceLink, Generate, Link, LinkTarget, MakePublic, RelativeRunPath
from symscope.model.grouping import grouped
from symscope.model.project import BuildTarget
from symscope.model.report import Fix, LinkItem
from symscope.names.files import stem_of

_CUDA_RUNTIME = ("cudadevrt", "cudart", "cudart_static")


class FixPart(NamedTuple):
    """What a fix changes in one target."""

    fix: Fix
    build: UserBuild
    file: str | None = None
    """The target's build file, where an edit names it."""

    @property
    def is_elsewhere(self) -> bool:
        return self.file is not None and "/" in shown_path(self.file)

    def place(self, usual: str = "") -> str:
        return shown_path(self.file) if self.file else usual


def parts_of(fix: Fix, build: UserBuild) -> list[FixPart]:
    """The failed target's part comes last. It has all the flags and libraries, and every edit that names no target."""
    owners = {edit: owner for edit in fix.edits if (owner := _owner(edit))}
    others = {edit: owner for edit, owner in owners.items() if owner.name != (build.cmake_target or build.target)}
    parts = [
        FixPart(Fix(edits=tuple(edits)), _build_of(others[edits[0]], build), others[edits[0]].file)
        for edits in grouped(others, lambda edit: others[edit].name).values()
    ]
    file = next((owner.file for edit, owner in owners.items() if edit not in others), None)
    return [*parts, FixPart(replace(fix, edits=tuple(edit for edit in fix.edits if edit not in others)), build, file)]


def own_targets(fix: Fix) -> dict[LinkItem, BuildTarget]:
    """The libraries of a fix that are targets of the project. The plan gives no folder that the link searches."""
    links = [edit for edit in fix.edits if isinstance(edit, LinkTarget)]
    return {
        item: edit.library
        for item in fix.libraries
        for edit in links
        if item.file == file_name(edit.file) and item.folder in (None, item_of(edit).folder)
    }


def item_of(link: Link) -> LinkItem:
    name = file_name(link.file)
    return LinkItem(name, link.file[: -len(name) - 1] or None, mode=link.mode, by_path=link.by_path)


def without_device_link(fix: Fix) -> list[LinkItem]:
    """A fix's libraries for a tool that does its own device link: less that object, and what is repeated after it."""
    links = [edit for edit in fix.edits if isinstance(edit, DeviceLink)]
    if not links:
        return list(fix.libraries)
    files = {file_name(file) for edit in links for file in (edit.output, *edit.inputs)}
    needed = {file_name(edit.file) for edit in fix.edits if isinstance(edit, Link) and edit.names}
    return [
        item
        for item in fix.libraries
        if item.file in needed or not (item.file in files or stem_of(item.file) in _CUDA_RUNTIME)
    ]


def relative_to(target: BuildTarget, path: str) -> str:
    """A path as the target's build file names it."""
    return _relative(path, os.path.dirname(target.file))


def shown_path(path: str) -> str:
    return _relative(path, os.getcwd())


def _relative(path: str, folder: str) -> str:
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:  # It is on another drive.
        return path.replace(os.sep, "/")


def _owner(edit: Edit) -> BuildTarget | None:
    if isinstance(edit, MakePublic):
        return edit.library
    return edit.target if isinstance(edit, CompileSource | Generate | RelativeRunPath) else None


def _build_of(target: BuildTarget, failed: UserBuild) -> UserBuild:
    return failed._replace(output=target.output, cmake_target=target.name)
