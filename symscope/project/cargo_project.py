"""Reads the crates of a Cargo package or workspace."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from symscope.libraries.optional_files import entries, is_file, is_local_folder, matching
from symscope.model.binary import file_name
from symscope.model.failure import FailedLink
from symscope.model.project import BuildTarget, TargetKind
from symscope.names.files import without_member
from symscope.project.base import Project
from symscope.project.build_script import BuildScript
from symscope.project.build_text import read_text
from symscope.project.vendoring import is_inside

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_MOST_PACKAGES = 2000
_MOST_WILDCARDS = 3
_PROGRAM_FOLDERS = {"bin": "src/bin", "example": "examples", "test": "tests", "bench": "benches"}

Table = dict[str, Any]


class CargoPackage(NamedTuple):
    name: str
    folder: str
    manifest: Table

    @property
    def script(self) -> str:
        """Its build script, existing or not."""
        named = _table(self.manifest, "package").get("build")
        return os.path.normpath(os.path.join(self.folder, named if isinstance(named, str) else "build.rs"))

    @property
    def may_have_script(self) -> bool:
        return _table(self.manifest, "package").get("build") is not False

    @property
    def library(self) -> str | None:
        """The name of its library crate."""
        if "lib" not in self.manifest and not is_file(os.path.join(self.folder, "src", "lib.rs")):
            return None
        return _crate_name(str(_table(self.manifest, "lib").get("name", self.name)))

    def programs(self) -> dict[str, str]:
        """The root source of each binary, example, test and benchmark, by name."""
        main = os.path.join(self.folder, "src", "main.rs")
        found = {self.name: main} if is_file(main) else {}
        for kind, place in _PROGRAM_FOLDERS.items():
            folder = os.path.join(self.folder, place)
            for entry in entries(folder):
                root = os.path.join(folder, entry, *([] if entry.endswith(".rs") else ["main.rs"]))
                if is_file(root):
                    found.setdefault(entry.removesuffix(".rs"), root)
            for table in _items(self.manifest, kind, dict):
                name, path = str(table.get("name", self.name)), table.get("path")
                found[name] = os.path.join(self.folder, path) if isinstance(path, str) else found.get(name, main)
        return found

    def dependencies(self, workspace: "CargoPackage") -> Iterator[str]:
        """The folders of those that it names by path."""
        shared = _table(_table(workspace.manifest, "workspace"), "dependencies")
        targets = _table(self.manifest, "target")
        for section in (self.manifest, *(_table(targets, key) for key in targets)):
            listed = _table(section, "dev-dependencies") | _table(section, "dependencies")
            for name in listed:
                base, table = (workspace, shared) if _table(listed, name).get("workspace") else (self, listed)
                if isinstance(path := _table(table, name).get("path"), str):
                    yield os.path.normpath(os.path.join(base.folder, path))


class CargoProject(Project):
    """The crates of one package share its build script, and so its C and C++ sources."""

    system = "cargo"

    def __init__(self, workspace: CargoPackage) -> None:
        self.packages: dict[BuildTarget, CargoPackage] = {}
        members, doubt = _members(workspace), None
        for package in members.values():
            script = BuildScript(read_text(package.script) if package.may_have_script else "")
            if script.computes_sources():
                doubt = f"Only running the build script of {package.name} would show all the files that it compiles."
            sources = tuple(script.sources(package.folder))
            used = (members[folder].library for folder in package.dependencies(workspace) if folder in members)
            for name, kind, links in _crates(package, tuple(filter(None, used))):
                self.packages[BuildTarget(name, kind, package.script, None, sources, links)] = package
        super().__init__(workspace.folder, os.path.join(workspace.folder, "target"), list(self.packages), doubt)

    def target_of(self, link: FailedLink) -> BuildTarget | None:
        """A library crate's tests are a program of the library's name."""
        output = (link.command and link.command.output) or link.name or ""
        return self._crate_of(output)

    def fits(self, link: FailedLink) -> bool:
        return self.target_of(link) is not None

    def owner_of(self, origin: str, failing: BuildTarget) -> BuildTarget | None:
        """An rlib is its crate's, and so is what a build script compiled."""
        file = without_member(origin)
        if built := re.search(r"[\\/]build[\\/]([\w-]+)-[0-9a-f]{16}[\\/]out[\\/]", file):
            return next((target for target, package in self.packages.items() if package.name == built[1]), None)
        return self._crate_of(file) if file.endswith(".rlib") else super().owner_of(origin, failing)

    def source_of(self, origin: str, target: BuildTarget) -> str | None:
        """The cc crate puts a hash before an object's name."""
        if ".rcgu." in origin:
            return None
        return super().source_of(re.sub(r"\b[0-9a-f]{16}-(?=[^\\/]*$)", "", origin), target)

    def _crate_of(self, path: str) -> BuildTarget | None:
        name, _, suffix = file_name(path).partition(".")
        is_library = suffix not in ("", "exe")
        name = _crate_name(re.sub(r"-[0-9a-f]{16}$", "", name))
        name = name.removeprefix("lib") if is_library and suffix != "dll" else name
        fitting = [target for target in self.targets if _crate_name(target.name) == name]
        return min(fitting, key=lambda target: (target.kind == "program") == is_library, default=None)


def find(folders: Sequence[str], link: FailedLink) -> Project | None:
    if link.build_system not in ("cargo", None):
        return None
    for folder in folders:
        if package := _package_in(folder):
            for top in (*_workspace_above(package), package):
                project = CargoProject(top)
                if project.target_of(link) and (top is package or folder in _members(top)):
                    return project
    return None


def _crates(package: CargoPackage, used: tuple[str, ...]) -> Iterator[tuple[str, TargetKind, tuple[str, ...]]]:
    """Each crate's name, its kind, and the libraries that it uses."""
    if library := package.library:
        types = _items(_table(package.manifest, "lib"), "crate-type", str)
        yield library, "shared" if {"cdylib", "dylib"} & set(types) else "static", used
        used = (library, *used)
    yield from ((name, "program", used) for name in package.programs())


def _package_in(folder: str) -> CargoPackage | None:
    """A workspace's manifest that has no package gives one with no name."""
    try:
        manifest = tomllib.loads(read_text(os.path.join(folder, "Cargo.toml")))
    except (ValueError, RecursionError):
        return None
    return CargoPackage(str(_table(manifest, "package").get("name", "")), folder, manifest) if manifest else None


def _workspace_above(package: CargoPackage) -> list[CargoPackage]:
    parents = () if "workspace" in package.manifest else Path(package.folder).parents
    above = (_package_in(str(parent)) for parent in parents)
    return [one for one in above if one and "workspace" in one.manifest][:1]


def _members(workspace: CargoPackage) -> dict[str, CargoPackage]:
    """By folder. A path dependency inside the workspace is a member too."""
    patterns = _items(_table(workspace.manifest, "workspace"), "members", str)[:_MOST_PACKAGES]
    pending = [workspace.folder]
    for pattern in patterns:
        if pattern.count("*") <= _MOST_WILDCARDS and not re.search(r"\.\.|[\\:\0]", pattern):
            pending += map(os.path.normpath, matching(Path(workspace.folder), pattern))
    members: dict[str, CargoPackage] = {}
    for folder in pending:
        is_new = folder not in members and len(members) < _MOST_PACKAGES and is_inside(folder, workspace.folder)
        if is_new and is_local_folder(folder) and (package := _package_in(folder)) and package.name:
            members[folder] = package
            pending += package.dependencies(workspace)
    return members


def _crate_name(name: str) -> str:
    return name.replace("-", "_")


def _table(table: Table, key: str) -> Table:
    value = table.get(key)
    return value if isinstance(value, dict) else {}


def _items(table: Table, key: str, kind: type) -> list[Any]:
    value = table.get(key)
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []
