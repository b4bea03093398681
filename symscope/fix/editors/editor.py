"""What every build system's editor can be asked to do."""

import os

from symscope.fix.editors.draft import Draft, UnpatchableError
from symscope.fix.writers.user_build import UserBuild
from symscope.model.edit import Edit
from symscope.model.project import BuildTarget
from symscope.model.report import Fix
from symscope.project.base import Project
from symscope.project.vendoring import is_inside


class Editor:
    """An editor derives from this. Each method changes the draft, or raises `UnpatchableError`.

    A method parses the draft afresh, since earlier changes have moved its text, and adds nothing that is there already.
    """

    def __init__(self, project: Project, draft: Draft, build: UserBuild) -> None:
        self.project = project
        self.draft = draft
        self.build = build

    def add_source(self, target: BuildTarget, path: str) -> None:
        """In the list or variable that holds its neighbours."""
        raise UnpatchableError(target.file)

    def link_target(self, target: BuildTarget, library: BuildTarget) -> None:
        """Link another of the project's targets, and have it built first. One that is linked too early is moved."""
        raise UnpatchableError(target.file)

    def link_libraries(self, target: BuildTarget, fix: Fix) -> None:
        """Link `fix.libraries`, which are in an order that links, and each `LinkPackage` in `fix.edits`.

        One that is linked too early is moved.
        """
        raise UnpatchableError(target.file)

    def apply(self, target: BuildTarget, edit: Edit) -> None:
        """Any other edit: a define, a setting, a flag to drop, a language, a generator, a run path."""
        raise UnpatchableError(target.file)

    def relative(self, path: str, build_file: str) -> str:
        """A path as a build file names it. One from outside the project would be a path of this machine."""
        if not is_inside(path, self.project.root):
            raise UnpatchableError(build_file, reason=f"{path} is a path of this machine")
        return os.path.relpath(path, os.path.dirname(build_file)).replace(os.sep, "/")
