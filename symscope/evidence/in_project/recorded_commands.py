"""Gives a failed link the commands that its build system recorded, so that no verbose build is needed."""

from dataclasses import replace

from symscope.model.failure import FailedLink
from symscope.model.project import BuildTarget
from symscope.project.base import Project

_MOST_COMPILES = 8


def with_recorded_commands(link: FailedLink, project: Project, target: BuildTarget) -> FailedLink:
    """What the log shows outranks the records, which may be newer than it."""
    command, recorded = link.command, project.link_command(target)
    if recorded and (command is None or (recorded.complete and not command.complete)):
        command = recorded
    elif recorded and command and command.directory is None:
        command = replace(command, directory=recorded.directory)
    origins = list(dict.fromkeys(origin for reference in link.references for origin in reference.origins))
    sources = [source for origin in origins[:_MOST_COMPILES] if (source := project.source_of(origin, target))]
    compiles = link.compiles or (project.compile_command(target, one) for one in sources or target.sources[:1])
    return replace(link, command=command, compiles=tuple(one for one in compiles if one))
