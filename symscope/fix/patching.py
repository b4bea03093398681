"""Turns changes into the new contents of build files."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import NamedTuple

from symscope.fix.editors.draft import Draft, UnpatchableError
from symscope.fix.editors.editor import Editor
from symscope.fix.writers.user_build import UserBuild
from symscope.model.edit import Edit
from symscope.model.edit_kinds import CompileSource, DropCompileFlag, Link, LinkPackage, LinkTarget
from symscope.model.project import BuildSystem, BuildTarget
from symscope.model.report import Fix
from symscope.project.base import Project

# Each module has an `EDITOR`, and is imported only for its own kind of project.
_EDITORS: dict[BuildSystem, str] = {
    "cmake": "cmake_lists",
    "meson": "meson_build",
    "make": "makefile",
    "setuptools": "setup_py",
    "cargo": "build_rs",
    "msbuild": "vcxproj",
}


class BuildChange(NamedTuple):
    """What one claim asks of one target. It is made whole or not at all."""

    project: Project
    target: BuildTarget
    fix: Fix
    """Its `edits` and `libraries` say what to do."""
    build: UserBuild

    @property
    def needs_recompiling(self) -> bool:
        return bool(self.fix.compile_args) or any(isinstance(edit, DropCompileFlag) for edit in self.fix.edits)

    @property
    def only_adds_sources(self) -> bool:
        return all(isinstance(edit, CompileSource) for edit in self.fix.edits)


class Patched(NamedTuple):
    before: dict[str, bytes]
    """By real path, for the files of `after`. Empty for a new file."""
    after: dict[str, bytes]
    refused: dict[BuildChange, UnpatchableError]


def patched(changes: Iterable[BuildChange], originals: Mapping[str, bytes] | None = None) -> Patched:
    """Make the changes in order, in memory. `originals` stand in for files that are changed on disk already."""
    before = dict(originals or {})
    after: dict[str, bytes] = {}
    refused = {}
    for change in changes:
        draft = Draft(change.project, before | after)
        try:
            _make(change, import_module(f"symscope.fix.editors.{_EDITORS[change.project.system]}").EDITOR, draft)
        except UnpatchableError as error:
            refused[change] = error
            continue
        changed = draft.changed()
        before = {path: draft.originals[path] for path in changed} | before
        after |= changed
    after = {path: data for path, data in after.items() if data != before[path]}
    return Patched({path: before[path] for path in after}, after, refused)


def _make(change: BuildChange, kind: type[Editor], draft: Draft) -> None:
    editor, target = kind(change.project, draft, change.build), change.target
    for edit in change.fix.edits:
        _make_edit(editor, target, edit)
    if change.fix.libraries or any(isinstance(edit, LinkPackage) for edit in change.fix.edits):
        editor.link_libraries(target, change.fix)


def _make_edit(editor: Editor, target: BuildTarget, edit: Edit) -> None:
    if isinstance(edit, CompileSource):
        editor.add_source(target, edit.path)
    elif isinstance(edit, LinkTarget):
        editor.link_target(target, edit.library)
    elif not isinstance(edit, Link | LinkPackage):
        editor.apply(target, edit)
