"""MSBuild's properties, conditions and item paths, as far as they can be told without Visual Studio's own files."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from symscope.formats.source import is_share_or_device
from symscope.libraries.optional_files import matching
from symscope.project.xml_tree import XmlElement

_PROPERTY = re.compile(r"\$\((\w+)\)")
_LONGEST_VALUE = 1 << 16


class Properties:
    """The properties of one project in one configuration. Their names ignore case."""

    def __init__(self, path: str, configuration: str, solution_folder: str | None = None) -> None:
        self.folder = os.path.dirname(path)
        name, _, platform = configuration.partition("|")
        stem = os.path.splitext(os.path.basename(path))[0]
        self._values = {
            "configuration": name,
            "platform": platform,
            "projectname": stem,
            "msbuildprojectname": stem,
            "msbuildprojectdirectory": self.folder,
            "msbuildthisfiledirectory": self.folder + os.sep,
            "projectdir": self.folder + os.sep,
            "solutiondir": (solution_folder or self.folder) + os.sep,
        }

    def __getitem__(self, name: str) -> str:
        return self._values.get(name.lower(), "")

    def __setitem__(self, name: str, value: str) -> None:
        self._values[name.lower()] = value

    def expanded(self, text: str) -> str:
        """A property that is not known stays as it is written."""
        if sum(len(self[name]) for name in _PROPERTY.findall(text)) > _LONGEST_VALUE:
            return "$(TooLong)"
        return _PROPERTY.sub(lambda match: self._values.get(match[1].lower(), match[0]), text)

    def allow(self, element: XmlElement) -> bool:
        """Whether an element's condition holds. A part that is no plain comparison is taken to hold."""
        condition = " ".join(element.attributes.get("Condition", "").split())
        choices = (re.split("(?i) and ", choice) for choice in re.split("(?i) or ", condition))
        return any(all(map(self._holds, parts)) for parts in choices)

    def path(self, written: str) -> str | None:
        """None where a property in it is not known, or it leads to a share or to another machine's drive."""
        text = unquote(expanded := self.expanded(written.strip()))
        is_foreign = os.name != "nt" and re.match(r"[A-Za-z]:|\\\\", text)
        if is_foreign or re.search(r"[$@%]\(", expanded) or "\0" in text or is_share_or_device(text):
            return None
        return os.path.normpath(os.path.join(self.folder, text.replace("\\", "/")))

    def files(self, written: str) -> list[str] | None:
        """What an item's `Include` names, with its wildcards filled in. None if any part cannot be told."""
        found: list[str] = []
        for part in filter(str.strip, self.expanded(written).split(";")):
            if (path := self.path(part)) is None:
                return None
            found += _matches(path) if "*" in path else [as_on_disk(path)]
        return found

    def _holds(self, comparison: str) -> bool:
        match = re.fullmatch(r"[( ]*'([^']*)' ?([=!])= ?'([^']*)'[) ]*", comparison)
        if match is None:
            return True
        left, right = (_PROPERTY.sub("", self.expanded(side)).lower() for side in (match[1], match[3]))
        return (left == right) == (match[2] == "=")


def as_on_disk(path: str) -> str:
    """A path in the case that the disk has. Projects come from Windows, where the case of a name does not matter."""
    folder, name = os.path.split(path)
    if os.path.lexists(path) or not name or path.count(os.sep) > 64:
        return path
    folder = as_on_disk(folder)
    alike = (str(one) for one in matching(Path(folder), "*") if one.name.lower() == name.lower())
    return next(alike, os.path.join(folder, name))


def _matches(pattern: str) -> list[str]:
    """`**` stands for at most five folders."""
    folder = os.path.dirname(pattern.partition("*")[0])
    rest = pattern[len(folder) + 1 :].replace(os.sep, "/")
    if folder == os.path.dirname(folder) or rest.count("*") > 5:
        return []
    patterns = dict.fromkeys(rest.replace("**/", "*/" * depth, 1) for depth in range(6))
    return [str(path) for one in patterns for path in matching(Path(folder), one)]
