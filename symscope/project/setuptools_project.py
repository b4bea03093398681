"""Reads the extension modules that a setup.py or a pyproject.toml declares."""

import ast
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from symscope.formats.source import is_share_or_device
from symscope.libraries.optional_files import matching
from symscope.model.command import Command
from symscope.model.failure import FailedLink
from symscope.model.project import BuildTarget
from symscope.project.base import Project
from symscope.project.build_text import read_text
from symscope.project.depfiles import prerequisites
from symscope.project.setup_script import SetupScript
from symscope.project.setup_values import SetupValues
from symscope.project.vendoring import is_inside

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class _Extension(NamedTuple):
    name: str
    file: str
    sources: list[str]
    flags: list[str]
    """Its defines, include folders and other compile flags, where they are written out."""
    is_whole: bool = True


class SetuptoolsProject(Project):
    system = "setuptools"

    def __init__(self, root: str, extensions: Sequence[_Extension], doubt: str | None) -> None:
        self._flags = {
            BuildTarget(one.name, "module", one.file, _output(root, one.name), tuple(one.sources)): one.flags
            for one in extensions
        }
        super().__init__(root, root, list(self._flags), doubt)

    def target_of(self, link: FailedLink) -> BuildTarget | None:
        """By the module's name, since its file has an ABI tag and may be in place, in `build` or installed."""
        if written := link.name or (link.command and link.command.output):
            return self._module_at(written)
        modules = (self._module_at(one.subject) for one in link.complaints if one.kind == "module-not-loaded")
        return next(filter(None, modules), None) or super().target_of(link)

    def owner_of(self, origin: str, failing: BuildTarget) -> BuildTarget | None:
        return self._module_at(origin) or super().owner_of(origin, failing)

    def compile_command(self, target: BuildTarget, source: str | None = None) -> Command | None:
        flags = self._flags[target]
        defines = tuple(flag[2:] for flag in flags if flag.startswith(("-D", "/D")))
        return Command("cc", tuple(flags), False, defines=defines, directory=self.root, complete=False)

    def headers_of(self, target: BuildTarget, source: str) -> list[str]:
        """Only where the build has left a dependency file beside the object."""
        stem = os.path.splitext(os.path.relpath(source, self.root))[0].replace(os.sep, "/")
        found = (path for end in (".o.d", ".d") for path in matching(Path(self.root), f"build/temp*/{stem}{end}"))
        return next((prerequisites(str(path), self.root) for path in found), [])

    def untracked_outputs(self, target: BuildTarget, *, with_objects: bool) -> list[str]:
        return _built_copies(self.root, target.name)

    def _module_at(self, written: str) -> BuildTarget | None:
        *folders, file = re.split(r"[\\/]", written)
        if not re.search(r"(?i)\.(?:so|pyd|dll)$", file):
            return None if folders else self.named(file)
        parts = [*folders, file.partition(".")[0]]
        fitting = [one for one in self.targets if parts[-len(name := one.name.split(".")) :] == name or not folders]
        fitting = [one for one in fitting if one.name.rpartition(".")[2] == parts[-1]]
        best = max(fitting, key=lambda one: len(one.name), default=None)
        if best and "site-packages" in folders and not is_inside(written, self.build_folder + os.sep + "build"):
            # Another distribution may have a module of this name in a package of its own.
            return best if parts[-len(best.name.split(".")) - 1] == "site-packages" else None
        return best


def find(folders: Sequence[str], link: FailedLink) -> Project | None:
    for folder in folders:
        script = SetupScript(path := os.path.join(folder, "setup.py"), read_text(path))
        scripted = list(_in_script(script))
        extensions = [*filter(None, scripted), *_in_pyproject(folder)]
        has_libraries = script.setup is not None and script.argument(script.setup, "libraries") is not None
        is_whole = not has_libraries and all(one and one.is_whole for one in scripted)
        doubt = None if is_whole else "setup.py computes some of its sources or extensions, and was not run."
        project = SetuptoolsProject(folder, extensions, doubt)
        if extensions and project.target_of(link):
            return project
    return None


def module_name(script: SetupScript, values: SetupValues, call: ast.Call) -> str | None:
    """With the package that `setup` puts all extensions in."""
    name = values.text(script.argument(call, "name"))
    package = values.text(script.argument(script.setup, "ext_package")) if script.setup else None
    return name and ".".join(filter(None, [package, name.replace("/", ".")]))


def _in_script(script: SetupScript) -> Iterator[_Extension | None]:
    """None for an extension whose name cannot be told."""
    values = SetupValues(script)

    def leaves(call: ast.Call, keyword: str) -> list[ast.expr]:
        node = script.argument(call, keyword)
        node = (script.entries(node) or {"cxx": node}).get("cxx") if node else None
        return list(script.leaves(node)) if node else []

    def certain(call: ast.Call, keyword: str) -> list[ast.expr]:
        return [leaf for leaf in leaves(call, keyword) if not script.is_conditional(leaf, call)]

    for call, _ in script.extensions:
        listed = [values.texts(leaf) for leaf in leaves(call, "sources")]
        sources = [values.path(text) for texts in listed for text in texts or () if not is_share_or_device(text)]
        macros = (leaf.elts for leaf in certain(call, "define_macros") if isinstance(leaf, ast.Tuple | ast.List))
        flags = [
            *(_define([part.value for part in macro if isinstance(part, ast.Constant)]) for macro in macros),
            *(f"-I{values.path(text)}" for leaf in certain(call, "include_dirs") for text in values.texts(leaf) or ()),
            *(text for leaf in certain(call, "extra_compile_args") for text in values.texts(leaf) or ()),
        ]
        is_whole = bool(listed) and None not in listed and len(certain(call, "sources")) == len(listed)
        name = module_name(script, values, call)
        yield _Extension(name, script.path, sources, flags, is_whole) if name else None


def _in_pyproject(folder: str) -> list[_Extension]:
    path = os.path.join(folder, "pyproject.toml")
    if "ext-modules" not in (text := read_text(path)):
        return []
    try:
        return [_from_table(table, path) for table in tomllib.loads(text)["tool"]["setuptools"]["ext-modules"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _from_table(table: dict[str, Any], file: str) -> _Extension:
    def paths(key: str) -> list[str]:
        written = (one for one in table.get(key, ()) if not is_share_or_device(one))
        return [os.path.normpath(os.path.join(os.path.dirname(file), one)) for one in written]

    flags = [*map(_define, table.get("define-macros", ())), *(f"-I{one}" for one in paths("include-dirs"))]
    return _Extension(
        str(table["name"]), file, paths("sources"), [*flags, *map(str, table.get("extra-compile-args", ()))]
    )


def _define(macro: Sequence[object]) -> str:
    return "-D" + "=".join(str(part) for part in macro if part is not None)


def _output(root: str, name: str) -> str:
    """The module's file in place, or else in `build`. If it is not built, where it would be in place."""
    unbuilt = os.path.join(root, *re.findall(r"\w+", name)) + (".pyd" if os.name == "nt" else ".so")
    return next(iter(_built_copies(root, name)), unbuilt)


def _built_copies(root: str, name: str) -> list[str]:
    stem = "/".join(re.findall(r"\w+", name))
    patterns = (f"{where}{stem}.*{end}" for where in ("", "src/", "build/lib*/") for end in ("so", "pyd"))
    return [str(path) for pattern in patterns for path in matching(Path(root), pattern)]
