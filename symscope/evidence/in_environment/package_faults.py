"""Sorts what a survey found by the package at fault, and sets the optional back ends aside."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symscope.evidence.in_environment.numpy_abi import old_numpy_module
from symscope.evidence.in_environment.on_demand import is_essential
from symscope.evidence.in_environment.shared_files import conflicts_in
from symscope.evidence.in_environment.survey import Survey, loaded_by
from symscope.evidence.loading import will_fail
from symscope.knowledge.library_packages import known_file
from symscope.knowledge.packages import packages
from symscope.model.binary import file_name
from symscope.model.environment import Distribution, EnvironmentFacts, Host, Need, PackageFacts
from symscope.model.grouping import grouped
from symscope.model.load import InstalledPackage, LoadTrace
from symscope.model.package import Package
from symscope.model.report import Skipped
from symscope.names.files import stem_of
from symscope.names.native_files import module_name, release_of_tag, tagged_release
from symscope.names.release_marks import version_order

_SYSTEMS = {"elf": "Linux", "pe": "Windows", "macho": "macOS"}
_CUDA_RUNTIME = re.compile(r"(?i)libcudart(?:[-.][0-9a-f]{8})?\.so\.(\d+)|cudart64_(\d\d)")
_OUTSIDE = Distribution(InstalledPackage("Python's own modules", ""))


class Gathered(NamedTuple):
    facts: EnvironmentFacts
    packages: list[Distribution]
    """All that have native files."""
    optional: dict[Distribution, list[LoadTrace]]
    """The loads that would fail, of files that are loaded only on demand."""
    skipped: list[Skipped]
    lost: dict[Distribution, list[str]]
    """The files that are gone, and that nothing is seen to need."""


def gather_environment(survey: Survey) -> Gathered:
    conflicts = conflicts_in(survey)
    gone = _gone_files(survey)
    paths = dict.fromkeys([*survey.files, *survey.foreign, *survey.damaged, *gone])
    sorted_out = [_Package(survey, owner, own) for owner, own in grouped(paths, lambda p: _owner(survey, p)).items()]
    failing = [trace for one in sorted_out for trace in one.essential]
    overwritten = {path for conflict in conflicts if conflict.is_overwritten for path in conflict.paths}
    blamed = grouped(failing, lambda trace: _culprit(survey, trace, overwritten))
    by_owner = {one.owner: one for one in sorted_out}
    by_owner |= {owner: _Package(survey, owner, []) for owner in blamed if owner not in by_owner}
    facts = tuple(one.facts(blamed.get(owner, [])) for owner, one in by_owner.items())
    explained = {path for one in facts for path in one.damaged}
    missed = {path for one in facts if one.gone for path in one.distribution.files}
    # What a finding's cure will supply needs no note.
    reported = {name for one in facts for name in one.absent}
    optional = {one.owner: [t for t in one.optional if reported.isdisjoint(_absent(t))] for one in sorted_out}
    return Gathered(
        EnvironmentFacts(survey.interpreter.release, survey.target, facts, tuple(conflicts), survey.interpreter.stale),
        [one.owner for one in sorted_out],
        {owner: traces for owner, traces in optional.items() if traces},
        [*survey.skipped, *(Skipped(*pair) for pair in survey.damaged.items() if pair[0] not in explained)],
        grouped((path for path in gone if path not in missed), lambda path: _owner(survey, path)),
    )


class _Package:
    def __init__(self, survey: Survey, owner: Distribution, paths: Sequence[str]) -> None:
        self._survey, self.owner, self._paths = survey, owner, paths
        self._traces = [survey.traces[path] for path in paths if path in survey.traces]
        self._working = [trace.path for trace in self._traces if not will_fail(trace.failure)]
        self._host = self._find_host()
        self.essential: list[LoadTrace] = []
        self.optional: list[LoadTrace] = []
        # Files that lack the same things have the same cure, so one essential file decides for all.
        for alike in grouped((trace for trace in self._traces if will_fail(trace.failure)), lacks).values():
            (self.essential if any(map(self._matters, alike)) else self.optional).extend(alike)

    def facts(self, failing: Sequence[LoadTrace]) -> PackageFacts:
        """`failing` are the loads, of any package, that this one is at fault for."""
        survey = self._survey
        absent = dict.fromkeys(name for trace in failing for name in _absent(trace))
        wanted = (copy for name in absent for copy in survey.lost_copies(name) if copy in self.owner.files)
        gone = [*(path for path in self._paths if not os.path.lexists(path) and self._is_essential(path)), *wanted]
        refused = {c.subject: c.quote for one in failing for c in one.failure.complaints if c.quote and not c.found}
        damaged = {path: survey.damaged[path] for path in self._paths if self._is_harmed(path)}
        users = dict.fromkeys(_owner(survey, trace.path) for trace in failing)
        return PackageFacts(
            self.owner,
            tuple(failing),
            {path: reason for path, reason in refused.items() if survey.owner_of(path) is self.owner} | damaged,
            tuple(dict.fromkeys(gone)),
            self._foreign(),
            {name: known_file(file_name(name)) for name in absent},
            tuple(self._unmet(failing)),
            self._host,
            _cuda_of(edge.name for one in self._traces for edge in one.edges if edge.needed_by == one.path),
            old_numpy_module(survey, self.owner, self._working),
            tuple(user for user in users if user is not self.owner),
        )

    def _matters(self, trace: LoadTrace) -> bool:
        """Code that was built for another torch is no spare back end, however it is loaded."""
        host = self._host
        if host and self._uses(trace.path, host.package):
            is_other_build = trace.failure.references and not _absent(trace)
            if is_other_build or not any(self._uses(path, host.package) for path in self._working):
                return True
        return self._is_essential(trace.path) or (bool(self._working) and self._lost_own_library(trace))

    def _is_essential(self, path: str) -> bool:
        return is_essential(self._survey, path, self.owner, self._working)

    def _lost_own_library(self, trace: LoadTrace) -> bool:
        copies = (copy for name in _absent(trace) for copy in self._survey.lost_copies(name))
        return any(copy in self.owner.files for copy in copies)

    def _is_harmed(self, path: str) -> bool:
        """Some packages ship data under a library's name. It is damage if a module has it, or the size has changed."""
        if path not in self._survey.damaged or path in self._survey.modules:
            return path in self._survey.damaged
        size = self.owner.files[path].size if path in self.owner.files else None
        return size is not None and os.path.isfile(path) and size != os.path.getsize(path)

    def _foreign(self) -> dict[str, str]:
        """A package may carry builds for several systems. One for another matters only if it has none for this."""
        survey = self._survey
        fitting = {(os.path.dirname(path), module_name(path)) for path in self._paths if path in survey.files}
        is_portable = any(tag.endswith("-any") for tag in self.owner.tags)
        paths = [path for path in self._paths if path in survey.foreign and not is_portable]
        if fitting or not self.owner.tags:
            alone = (path for path in paths if (os.path.dirname(path), module_name(path)) not in fitting)
            paths = [path for path in alone if path in survey.modules and self._is_imported(path, bool(fitting))]
        foreign = {path: self._built_for(path) for path in paths}
        if release := _wheels_release(self.owner.tags, survey.interpreter.release):
            untagged = (path for path in self._paths if path in survey.modules and not tagged_release(path))
            foreign |= dict.fromkeys(untagged, f"Python {release}")
        return foreign

    def _is_imported(self, path: str, has_others: bool) -> bool:
        guard = self._survey.code_at(path).guard_of(path)
        return guard == "plain" if has_others else guard != "caught"

    def _built_for(self, path: str) -> str:
        target, tagged = self._survey.foreign[path], tagged_release(path)
        if target in self._survey.interpreter.targets and tagged:
            return f"Python {tagged}"
        return f"{_SYSTEMS[target.platform or 'elf']} on {target.arch_label}"

    def _unmet(self, failing: Sequence[LoadTrace]) -> Iterator[Need]:
        """Those that bear on the failure: the package is in the load or, by its name, has a library that is not.

        conda never leaves a requirement unmet unless it is forced to, so each of those counts.
        """
        survey = self._survey
        if not failing:
            return
        absent = [name for trace in failing for name in _absent(trace)]
        lacking = [trace for trace in failing if trace.failure.references or not _absent(trace)]
        involved = {survey.owner_of(path) for trace in lacking for path in loaded_by(trace)}
        for need in survey.requirements.below(self.owner):
            if not need.is_met and (
                need.by.package.manager == "conda"
                or (need.installed is not None and need.installed in involved)
                or any(_may_supply(need, name) for name in absent)
            ):
                yield need
        # Many extensions of torch do not say that they need it.
        for package in (package for package in packages().values() if package.module):
            is_wanted = any(package.owns(stem_of(name)) for name in absent)
            if is_wanted and survey.inventory.called(package.name, "pip") is None and self.owner.record:
                yield Need(self.owner, package.name, "", None, False)

    def _find_host(self) -> Host | None:
        survey = self._survey
        for package in (package for package in packages().values() if package.module):
            installed = survey.inventory.called(package.name, "pip")
            if installed in (None, self.owner) or not any(self._uses(one.path, package) for one in self._traces):
                continue
            assert installed is not None
            need = next((need for need in survey.requirements.of(self.owner) if need.installed is installed), None)
            own = [path for path in survey.files if survey.owner_of(path) is installed]
            has_gpu_build = any(package.is_gpu_library(stem_of(path)) for path in [*own, *installed.files])
            cuda = _cuda_of(need.name for path in own for need in survey.files[path].library.needed)
            return Host(package, installed, need, has_gpu_build, cuda)
        return None

    def _uses(self, path: str, package: Package) -> bool:
        return any(package.owns(stem_of(need.name)) for need in self._survey.files[path].library.needed)


def lacks(trace: LoadTrace) -> tuple[str, ...]:
    """What a failing load lacks, in a word or two each."""
    fatal = [file_name(complaint.subject) for complaint in trace.failure.complaints if complaint.fatal]
    return tuple(sorted(set(fatal))) or ("symbols that no library there defines",)


def _absent(trace: LoadTrace) -> list[str]:
    return [one.subject for one in trace.failure.complaints if one.fatal and one.kind == "dependency-not-found"]


def _owner(survey: Survey, path: str) -> Distribution:
    return survey.owner_of(path) or _OUTSIDE


def _culprit(survey: Survey, trace: LoadTrace, overwritten: set[str]) -> Distribution:
    """The package with a lost, damaged or overwritten file, or else the one whose file has the deepest unmet need."""
    link, family = trace.failure, survey.family_of(trace.path)
    fatal = [complaint for complaint in link.complaints if complaint.fatal]
    gone = [copy for name in _absent(trace) for copy in survey.lost_copies(name) if survey.owner_of(copy) in family]
    damaged = [complaint.subject for complaint in fatal if complaint.kind == "incompatible-file"]
    damaged += [path for path in loaded_by(trace) if path in overwritten and not _absent(trace)]
    needers = [file for one in fatal for file in one.files[one.kind == "version-not-found" :]]
    needers += [origin for reference in link.references[:1] for origin in reference.origins]
    return next(filter(None, map(survey.owner_of, [*gone, *damaged, *needers])), _owner(survey, trace.path))


def _gone_files(survey: Survey) -> list[str]:
    """The files that a record lists, and that are not there. Of conda's, only the modules: it has unused libraries."""
    gone = [path for path in survey.inventory.owners if not os.path.lexists(path)]
    survey.modules.update(path for path in gone if _was_module(survey, path))
    return [path for path in gone if path in survey.modules or _owner(survey, path).package.manager == "pip"]


def _was_module(survey: Survey, path: str) -> bool:
    if path.endswith(".pyd") or tagged_release(path) or ".abi3." in path:
        return True
    is_on_the_path = bool(module_name(path)) and survey.inventory.top_of(path) is not None
    return is_on_the_path and not file_name(path).startswith("lib") and survey.code_at(path).guard_of(path) is not None


def _may_supply(need: Need, library: str) -> bool:
    """Whether a package is called as the library is, or as the package that is known to have it."""
    known = known_file(file_name(library))
    words = [re.sub(r"(?:64)?[-_.\d]*$", "", stem_of(library).partition("-")[0]).partition("_")[0]]
    words += (
        [known.package.name, *(re.split("[=<>]|-cu1", name)[0] for name in known.install.values())] if known else []
    )
    return any(len(word) > 2 and word.lower() in need.name.lower() for word in words)


def _wheels_release(tags: Sequence[str], release: str | None) -> str | None:
    """The Python that a wheel's tags ask for, if this one will not do."""
    wanted = {tag: one for tag in tags if (one := release_of_tag(tag)) and "-none-" not in tag}
    if release is None or not tags or len(wanted) < len(set(tags)):
        return None
    ours, theirs = version_order(release), {tag: version_order(one) for tag, one in wanted.items()}
    if any(one == ours or ("-abi3-" in tag and one < ours) for tag, one in theirs.items()):
        return None
    return wanted[tags[0]] + (" or later" if "-abi3-" in tags[0] else "")


def _cuda_of(names: Iterable[str]) -> str | None:
    match = next(filter(None, map(_CUDA_RUNTIME.match, names)), None)
    return match and (match[1] or match[2])
