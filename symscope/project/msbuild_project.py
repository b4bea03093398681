"""Reads a Visual Studio solution or project that someone maintains by hand, with the records of its last build."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from symscope.libraries.optional_files import entries, last_modified, matching
from symscope.model.binary import file_name
from symscope.model.command import Command
from symscope.model.failure import FailedLink
from symscope.model.project import BuildTarget
from symscope.names.files import stem_of
from symscope.project import tlog
from symscope.project.base import Project
from symscope.project.build_text import read_text
from symscope.project.msbuild_values import Properties, as_on_disk
from symscope.project.source_root import root_above
from symscope.project.vcxproj_file import Vcxproj, read_vcxproj

_PLATFORMS = {"x86_64": "x64", "x86": "win32", "aarch64": "arm64", "arm": "arm"}
_MOST_PROJECTS = 2000


class MsbuildProject(Project):
    system = "msbuild"

    def __init__(self, folder: str, files: Sequence[Vcxproj], link: FailedLink) -> None:
        self.solution_folder = folder
        by_path = {file.path: file for file in files}
        by_library = {stem_of(file.output).lower(): file for file in files if file.output and file.kind != "program"}
        self.files: dict[BuildTarget, Vcxproj] = {}
        for file in files:
            linked = [*map(by_path.get, file.references), *(by_library.get(stem_of(one)) for one in file.link_inputs)]
            links = tuple(dict.fromkeys(other.name for other in linked if other and other.kind))
            if file.kind:
                self.files[BuildTarget(file.name, file.kind, file.path, file.output, file.sources, links)] = file
        unclear = next((file.path for file in files if file.has_unknown_sources), None)
        doubt = unclear and f"{file_name(unclear)} names sources through properties that only MSBuild knows."
        super().__init__(folder, folder, list(self.files), doubt)
        if failing := self.target_of(link):
            self.root = self.build_folder = root_above(folder, [failing.file, *failing.sources])

    def target_of(self, link: FailedLink) -> BuildTarget | None:
        """Where no message has the output, the log names the project or its file."""
        name = (link.name or "").lower()
        by_file = (one for one in self.targets if name in (one.name.lower(), Path(one.file).stem.lower()))
        return next(by_file, None) or super().target_of(link)

    def link_command(self, target: BuildTarget) -> Command | None:
        folder, directory = self._tlog_folder(target), os.path.dirname(target.file)
        recorded = tlog.link_command(folder, directory) if folder else None
        return recorded if recorded and not _is_stale(folder or "", target) else None

    def compile_command(self, target: BuildTarget, source: str | None = None) -> Command | None:
        """Without a record, only the defines and include folders that the project names."""
        file, folder, directory = self.files[target], self._tlog_folder(target), os.path.dirname(target.file)
        suffix = os.path.splitext(source or "")[1]
        alike = sorted(target.sources, key=lambda path: (path != source, not path.endswith(suffix)))
        if folder and alike and (recorded := tlog.compile_command(folder, alike[0], directory)):
            return recorded
        arguments = (*(f"/D{one}" for one in file.defines), *(f"/I{one}" for one in file.include_folders))
        return Command("cl.exe", arguments, False, defines=file.defines, directory=directory, complete=False)

    def headers_of(self, target: BuildTarget, source: str) -> list[str]:
        folder = self._tlog_folder(target)
        return tlog.headers(folder, source) if folder else []

    def _tlog_folder(self, target: BuildTarget) -> str | None:
        file = self.files[target]
        return next((str(state.parent) for state, built in _build_states(file) if built == file.configuration), None)


def find(folders: Sequence[str], link: FailedLink) -> Project | None:
    """A solution is preferred to a lone project, since it also has the projects that are not referred to."""
    if link.build_system in ("cmake", "meson"):
        return None
    for folder, paths in _candidates(folders):
        files = _with_references(paths, folder, link)
        if files and not any(file.is_generated for file in files):
            project = MsbuildProject(folder, files, link)
            if project.target_of(link):
                return project
    return None


def _candidates(folders: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    for folder in folders:
        for name in entries(folder):
            if name.endswith((".sln", ".slnx")):
                yield folder, _projects_in(os.path.join(folder, name))
    for folder in folders:
        yield folder, [os.path.join(folder, name) for name in entries(folder) if name.endswith(".vcxproj")]


def _projects_in(solution: str) -> list[str]:
    """Both forms of solution give each project's path in double quotes."""
    written = re.findall(r'(?i)"([^"\n]{1,500}\.vcxproj)"', read_text(solution))
    paths = (Properties(solution, "").path(one.replace("&amp;", "&")) for one in written[: 4 * _MOST_PROJECTS])
    return [as_on_disk(path) for path in dict.fromkeys(paths) if path]


def _with_references(paths: list[str], folder: str, link: FailedLink) -> list[Vcxproj]:
    files: list[Vcxproj] = []
    pending = paths[:_MOST_PROJECTS]
    for path in pending:
        if file := read_vcxproj(path, partial(_configuration, link, None), folder):
            built = next((built for _, built in _build_states(file)), None)
            if _configuration(link, built, file.configurations or [""]) != file.configuration:
                file = read_vcxproj(path, partial(_configuration, link, built), folder) or file
            files.append(file)
            fresh = [one for one in file.references if one not in pending and one.endswith(".vcxproj")]
            pending += fresh[: _MOST_PROJECTS - len(pending)]
    return files


def _configuration(link: FailedLink, last_built: str | None, configurations: Sequence[str]) -> str:
    """The one that the output's folders and the architecture show, else the last that was built, else the first."""
    folders = re.split(r"[\\/]", (link.name or "").lower())[:-1]

    def fit(configuration: str) -> tuple[bool, ...]:
        name, _, platform = configuration.lower().partition("|")
        is_platform = platform == _PLATFORMS.get(link.target.arch or "")
        return name in folders, is_platform, configuration == last_built, platform == "x64"

    return max(configurations, key=fit)


def _build_states(file: Vcxproj) -> list[tuple[Path, str]]:
    """Each `NAME.lastbuildstate` of a project with its configuration, newest first."""
    own = Path(file.path).parent
    folders = [Path(file.intermediate_folder)] if file.intermediate_folder else []
    for name, _, platform in (one.partition("|") for one in file.configurations[:32]):
        if re.fullmatch(r"[\w -]+", name + platform):
            folders += [own / name, own / platform / name, *matching(own, f"{file.name[:8]}*/{platform}/{name}")]
    states = (state for one in dict.fromkeys(folders) for state in matching(one, "*.tlog/*.lastbuildstate"))
    found = [
        (state, match[0])
        for state in states
        if state.stem == file.name and (match := re.search(r"(?m)^[^|\n]+\|[^|\n]+", read_text(str(state))))
    ]
    return sorted(found, key=lambda pair: last_modified(pair[0]), reverse=True)


def _is_stale(tlog_folder: str, target: BuildTarget) -> bool:
    """Whether the project changed after its link was recorded, which may then be that of an earlier, good build."""
    return last_modified(os.path.join(tlog_folder, "link.command.1.tlog")) < last_modified(target.file)
