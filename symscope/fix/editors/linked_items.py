"""Tells which libraries of a fix are the project's own targets, and which the link has already."""

from symscope.fix.writers.command_line import path_of
from symscope.model.binary import file_name
from symscope.model.edit_kinds import DropArgument, LinkTarget
from symscope.model.project import BuildTarget
from symscope.model.report import Fix, LinkItem
from symscope.names.files import stem_of
from symscope.project.base import Project


def target_making(item: LinkItem, fix: Fix, project: Project) -> BuildTarget | None:
    for edit in fix.edits:
        if isinstance(edit, LinkTarget) and file_name(edit.file) == item.file:
            return edit.library
    return project.built_as(path_of(item)) if item.folder else None


def is_linked(item: LinkItem, fix: Fix, project: Project, target: BuildTarget) -> bool:
    """Whether the recorded link has this library, in a way that the fix leaves as it is."""
    command = project.link_command(target)
    if command is None or item.mode != "plain" or any(isinstance(edit, DropArgument) for edit in fix.edits):
        return False
    return not item.folder and any(stem_of(one.text) == stem_of(item.file) for one in command.inputs)
