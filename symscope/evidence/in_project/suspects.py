"""For a name that no parsed source defines: the uncompiled source in which a macro may write it."""

import os
import re
from collections.abc import Sequence

from symscope.evidence.in_project.project_link import ProjectLink
from symscope.libraries.optional_files import contents, entries
from symscope.project.languages import language_of
from symscope.project.sources.declaring import direct_includes

_MOST_FILES = 50
_SHORTEST_STEM = 8


def uncompiled_neighbours(place: ProjectLink) -> list[str]:
    """The sources that no target compiles, in the folders of those that the link has."""
    folders = dict.fromkeys(os.path.dirname(source) for target in place.on_line for source in target.sources)
    compiled = {source for target in place.project.targets for source in target.sources}
    paths = (
        os.path.join(folder, name) for folder in folders if not place.is_outside(folder) for name in entries(folder)
    )
    return [path for path in paths if language_of(path) and path not in compiled][:_MOST_FILES]


def suspect_among(paths: Sequence[str], name: str) -> str | None:
    """The one file that has the name at the start of a line's macro call, or that pastes such names together."""
    fitting = [path for path in paths if _may_write(path, name.encode("utf-8", "replace"))]
    return fitting[0] if len(fitting) == 1 else None


def _may_write(path: str, name: bytes) -> bool:
    data = contents(path)
    if re.search(rb"\bmain\s*\(", data):
        return False
    if re.search(rb"(?m)^(?:[A-Z_]{3,}\b[^;{}\n]*|(?=\w+,))\b" + re.escape(name) + rb"\b[^;]*?\{", data):
        return True
    if b"##" not in data:
        return False
    # Only a file that is included for each of its instances has their code.
    included = (
        os.path.join(os.path.dirname(path), one) for one in direct_includes(path) if data.count(os.fsencode(one)) > 1
    )
    words = re.findall(
        rb"\(\s*(\w{%d,})\s*\)|(\w{%d,})\s*##" % (_SHORTEST_STEM, _SHORTEST_STEM),
        b"\n".join([data, *map(contents, included)]),
    )
    return any(name.startswith(word) for pair in words for word in pair if word)
