"""What a log alone shows of a CMake build."""

import re

from symscope.model.failure import FailedLink

_TARGET_FOLDER = re.compile(r"CMakeFiles[/\\]([\w.+-]+)\.dir[/\\]")


def cmake_target_of(link: FailedLink) -> str | None:
    """CMake keeps a target's objects in a folder named for it, whatever the output is called."""
    paths = [one.text for one in link.command.inputs] if link.command else []
    paths += [origin for reference in link.references for origin in reference.origins]
    return next((match[1] for path in paths if (match := _TARGET_FOLDER.search(path[-1000:]))), None)
