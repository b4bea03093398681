"""Applies edits to a project on disk, for tests that then build it again."""

from pathlib import Path

from symscope.fix.patching import BuildChange, patched
from symscope.fix.writers.user_build import UserBuild
from symscope.model.report import Fix, LinkItem


def attempt(project, name, *edits, libraries=(), toolchain="gnu"):
    items = tuple(LinkItem(item) if isinstance(item, str) else item for item in libraries)
    change = BuildChange(project, project.named(name), Fix(libraries=items, edits=edits), UserBuild(toolchain))
    return patched([change])


def patch(project, name, *edits, **options):
    """Write the change, and check that making it again adds nothing."""
    result = attempt(project, name, *edits, **options)
    assert not result.refused, list(result.refused.values())
    assert result.after
    for path, data in result.after.items():
        Path(path).write_bytes(data)
    assert not attempt(project, name, *edits, **options).after


def refusal(project, name, *edits, **options):
    result = attempt(project, name, *edits, **options)
    assert not result.after
    (error,) = result.refused.values()
    return error
