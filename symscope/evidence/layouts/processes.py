"""Sorts files into the processes that they end up in, since only files of one process must agree."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from symscope.evidence.layouts.mismatches import Compared, compare_layouts
from symscope.evidence.layouts.modules import Component, modules_in
from symscope.knowledge.library_packages import is_toolchain_library
from symscope.libraries.locate.search import Search
from symscope.model.errors import InputError
from symscope.model.layout import Unread
from symscope.model.load import LoadTrace
from symscope.model.target import Target


class Processes:
    """Reads each file once. Damage in one that the user named is an error, and in any other a warning."""

    def __init__(self, search: Search) -> None:
        self.damaged: list[Unread] = []
        self._search = search
        self._by_path: dict[str, list[Component]] = {}
        self._named: set[str] = set()

    def of_link(self, paths: Sequence[str]) -> list[Component]:
        """The objects, and what they take from the archives and from `--libs`."""
        modules = [module for path in dict.fromkeys(paths) for module in self._read(path, Target(), is_named=True)]
        if not modules:
            return []
        target = modules[0].binary.target
        wanted = {symbol.name for module in modules for symbol in module.binary.imports if symbol.name}
        for entry in self._search.libs:
            if target.accepts(entry.library.target) and not is_toolchain_library(entry.name) and entry.symbols(wanted):
                modules += self._read(entry.path, target)
        return _pulled_in(list(dict.fromkeys(modules)))

    def of_loads(self, traces: Sequence[LoadTrace]) -> list[list[Component]]:
        """One for each program. A named library that no other named file loads may be a plug-in of any."""
        roots = {trace: self._read(trace.path, trace.failure.target, is_named=True) for trace in traces}
        loaded = {module for trace in traces for module in self._loaded_by(trace)}
        programs = [trace for trace in traces if any(one.binary.kind == "executable" for one in roots[trace])]
        plugins = [trace for trace in traces if trace not in programs and loaded.isdisjoint(roots[trace])]
        processes = []
        for members in [[program, *plugins] for program in programs] or [list(traces)]:
            named = [module for trace in members for module in roots[trace]]
            is_system = {one: flag for trace in members for one, flag in self._loaded_by(trace).items()}
            own = {
                one: replace(one, is_system=is_system.get(one, False) and one not in named)
                for one in (*named, *is_system)
            }
            for module in (one for trace in plugins for one in roots[trace]):
                own[module].plugin_hosts = [own[one] for one in named if one is not module]
            processes.append(list(own.values()))
        return processes

    def compared(self, modules: list[Component]) -> Compared:
        """Damage may come to light only now. A module that has it is taken off the list."""
        while True:
            try:
                return compare_layouts(modules)
            except InputError as error:
                files = {module.file for module in modules if error.path in module.read_from}
                if not files or files & self._named:
                    raise
                self._skip(files, error)
                modules[:] = [module for module in modules if module.file not in files]

    def _loaded_by(self, trace: LoadTrace) -> dict[Component, bool]:
        """Each library but the toolchain's, with whether it is one of the system's."""
        copies = [edge.winner for edge in trace.edges if edge.winner and not is_toolchain_library(edge.name)]
        return {one: copy.route == "system" for copy in copies for one in self._read(copy.path, trace.failure.target)}

    def _read(self, path: str, target: Target, *, is_named: bool = False) -> list[Component]:
        real = os.path.realpath(path)
        self._named.update([path] if is_named else ())
        if real not in self._by_path:
            try:
                self._by_path[real] = modules_in(path, target)
            except InputError as error:
                if is_named:
                    raise
                self._by_path[real] = []
                self._skip([path], error)
        return self._by_path[real]

    def _skip(self, paths: Iterable[str], error: InputError) -> None:
        self._search.catalog.skip(error.path, error.reason)
        self.damaged += [Unread(path, "could not be read") for path in sorted(paths)]


def _pulled_in(modules: list[Component]) -> list[Component]:
    """Leave out the archives' members that no object leads to. With no object, any member may be wanted."""
    pending = [module for module in modules if module.is_loose_object]
    if not pending:
        return modules
    definers = {key: module for module in reversed(modules) for key in module.exports}
    taken = set(pending)
    for module in pending:
        fresh = [one for one in dict.fromkeys(map(definers.get, module.imports)) if one and one not in taken]
        taken.update(fresh)
        pending += fresh
    return [module for module in modules if module in taken]
