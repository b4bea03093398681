"""Adds libraries to a call in meson.build: the project's own by their variables, and others as dependencies."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from symscope.fix.editors.draft import Draft
from symscope.fix.editors.meson_files import MesonFiles, meson_string
from symscope.fix.writers.command_line import framework_in
from symscope.fix.writers.imported_names import pkg_config_module
from symscope.fix.writers.user_build import UserBuild
from symscope.knowledge.library_packages import package_of_library
from symscope.model.project import BuildTarget
from symscope.model.report import Fix, LinkItem
from symscope.names.files import stem_of
from symscope.project.meson_script import MesonValue

Place = Callable[[], MesonValue]
"""Finds a call afresh."""

_BUILT_IN = {"pthread": "threads", "gomp": "openmp", "omp": "openmp", "iomp5": "openmp", "dl": "dl"}


class MesonDependency(NamedTuple):
    name: str | None
    """For `dependency()`. None for a library that only the compiler can find."""
    stem: str = ""
    module: str | None = None
    """One of Boost's libraries, or of Apple's frameworks."""
    is_static: bool = False
    folder: str | None = None
    """From the folder of the build file."""


def dependency_for(item: LinkItem, fix: Fix, build: UserBuild, folder: str | None = None) -> MesonDependency:
    stem = stem_of(item.file)
    is_static = item.file.endswith(".a") and not item.file.endswith(".dll.a")
    if framework := framework_in(item):
        return MesonDependency("appleframeworks", module=framework)
    if folder is None and stem in _BUILT_IN:
        return MesonDependency(_BUILT_IN[stem], stem)
    if folder is None and (boost := re.match(r"(?:lib)?boost_(\w+)", stem)):
        return MesonDependency("boost", stem, boost[1], is_static)
    name = pkg_config_module(item, fix, build)
    return MesonDependency(name, stem, None, is_static and build.toolchain != "mingw", folder)


class MesonLinker:
    def __init__(self, files: MesonFiles, draft: Draft) -> None:
        self._files = files
        self._draft = draft

    def add_dependency(self, place: Place, wanted: MesonDependency, language: str) -> None:
        files, call = self._files, place()
        script = files.script
        for leaf in script.keyword(call, "dependencies"):
            if self._provides(leaf, wanted) and (leaf.statement.runs_whenever(call.statement) or not leaf.holder):
                if wanted.module and wanted.module not in map(script.text, script.keyword(leaf, "modules")):
                    files.add(leaf, "modules", meson_string(wanted.module), as_array=True)
                return
        for other in script.calls("dependency", "find_library"):
            has_module = not wanted.module or wanted.module in map(script.text, script.keyword(other, "modules"))
            if self._provides(other, wanted) and has_module and (variable := files.variable_for(other, call.statement)):
                files.add(call, "dependencies", variable)
                return
        files.add(call, "dependencies", self._written(wanted, call, language))

    def add_target(self, place: Place, library: BuildTarget, *, is_whole: bool = False) -> None:
        """Through the `declare_dependency` that wraps it, if there is one."""
        files = self._files
        if files.call_of(library).node in (leaf.node for leaf in self._linked_by(place())):
            return
        if not is_whole and self.wrapper_of(library) and self._add(place, "dependencies", self._wrapper_place(library)):
            return
        self._name(library)
        if not self._add(place, "link_whole" if is_whole else "link_with", lambda: files.call_of(library)):
            raise files.refusal(place(), f"{library.name} is not sure to be defined before this point")

    def wrapper_of(self, library: BuildTarget) -> MesonValue | None:
        """The `declare_dependency` that has a library, and the fewest others."""
        script, node = self._files.script, self._files.call_of(library).node
        linked = {
            call: {leaf.node for leaf in script.keyword(call, "link_with", "link_whole")}
            for call in script.calls("declare_dependency")
            if self._files.variable_for(call)
        }
        return min((call for call in linked if node in linked[call]), key=lambda call: len(linked[call]), default=None)

    def _wrapper_place(self, library: BuildTarget) -> Place:
        return lambda: self.wrapper_of(library) or self._files.call_of(library)

    def _add(self, place: Place, keyword: str, provider: Place) -> bool:
        files = self._files
        is_late = provider().statement.index > place().statement.index
        if is_late and not files.put_before(provider().statement, place().statement):
            return False
        if variable := files.variable_for(provider(), place().statement):
            files.add(place(), keyword, variable)
        return variable is not None

    def _name(self, library: BuildTarget) -> None:
        """Give a library that is assigned to nothing a variable."""
        files = self._files
        call = files.call_of(library)
        if files.script.first_argument(call) != library.name and call.statement.blocks:
            raise files.refusal(call, f"{library.name} is defined in a loop or under a computed name")
        if files.variable_for(call):
            return
        if call.statement.line.node is not call.node or call.statement.line.operator:
            raise files.refusal(call, f"{library.name} has no variable of its own")
        variable = re.sub(r"\W|^(?=\d)", "_", library.name, flags=re.ASCII) + "_lib"
        while files.script.assignments(variable):
            variable += "_"
        self._draft.insert(call.statement.file, call.node.start, f"{variable} = ")

    def _linked_by(self, call: MesonValue) -> list[MesonValue]:
        script = self._files.script
        wrappers = script.keyword(call, "dependencies")
        leaves = (leaf for one in (call, *wrappers) for leaf in script.keyword(one, "link_with", "link_whole"))
        return list(leaves)

    def _provides(self, call: MesonValue, wanted: MesonDependency) -> bool:
        name = self._files.script.first_argument(call)
        if call.node.value == "find_library":
            return name == wanted.stem and not wanted.module
        package = package_of_library(wanted.stem) if wanted.name else None
        is_package = package is not None and name.lower() == package.name and name.lower() in ("openssl", "zlib")
        return call.node.value == "dependency" and (name == wanted.name or is_package)

    def _written(self, wanted: MesonDependency, user: MesonValue, language: str) -> str:
        colon = " :" if re.search(r"\w : ", self._draft.read(user.statement.file)) else ":"
        arguments = [meson_string(wanted.name or wanted.stem)]
        arguments += [f"modules{colon} [{meson_string(wanted.module)}]"] if wanted.module else []
        arguments += [f"static{colon} true"] if wanted.is_static else []
        if wanted.name:
            return f"dependency({', '.join(arguments)})"
        if wanted.folder:
            below = "" if wanted.folder == os.curdir else f" / {meson_string(wanted.folder)}"
            arguments.append(f"dirs{colon} meson.current_source_dir(){below}")
        elif wanted.stem in ("m", "rt"):
            # Some systems have these in the C library.
            arguments.append(f"required{colon} false")
        variables = (self._files.variable_for(call, user.statement) for call in self._compilers())
        compiler = next(filter(None, variables), f"meson.get_compiler({meson_string(language)})")
        return f"{compiler}.find_library({', '.join(arguments)})"

    def _compilers(self) -> list[MesonValue]:
        script = self._files.script
        calls = (call for call in script.calls("get_compiler") if not call.node.keyword("native"))
        return [call for call in calls if script.first_argument(call) in ("c", "cpp")]
