"""Gives each of a claim's edits to the target of the project that it should change.

That is the target whose code wants the symbols: a library that lacks its own dependency is mended, not its consumer.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symscope.evidence.in_project.project_link import ProjectLink
from symscope.fix.writers.flags import flags_of
from symscope.libraries.optional_files import entries
from symscope.model.claim import Claim
from symscope.model.edit import Edit
from symscope.model.edit_kinds import (
    CompileSource,
    Configure,
    Generate,
    Link,
    LinkPackage,
    LinkTarget,
    MakePublic,
    RebuildWith,
    RelativeRunPath,
)
from symscope.model.facts import SymbolFacts
from symscope.model.project import BuildTarget
from symscope.names.files import OBJECT_SUFFIXES, stem_of
from symscope.project.languages import language_of

Assignment = dict[BuildTarget, list[Edit]]


def assignments(place: ProjectLink, claim: Claim, edits: Sequence[Edit]) -> list[Assignment]:
    """The maintainer's way first. Then, where it differs, the one that changes only the failing target."""
    own = [_in_projects_terms(place, edit) for edit in edits]
    best: Assignment = {}
    plain: Assignment = {}
    for edit in own:
        for target, one in _best(place, claim, edit):
            best.setdefault(target, []).append(one)
        for target, one in _plain(place, claim, edit):
            plain.setdefault(target, []).append(one)
    return [best] if best == plain else [best, plain]


def _best(place: ProjectLink, claim: Claim, edit: Edit) -> Iterator[tuple[BuildTarget, Edit]]:
    match edit:
        case CompileSource(target=target) | Generate(target=target) | RelativeRunPath(target=target):
            yield target, edit
        case MakePublic(library):
            yield library, edit
        case RebuildWith(file, change) if owner := place.project.owner_of(file, place.failing):
            yield owner, change
        case _ if claim.target:
            yield claim.target, edit
        case _ if _follows_the_code(edit):
            users = (user if _may_change(place, user, edit) else place.failing for user in _users(claim, edit))
            # A library that uses what it links has no need to force that link, as its consumer would.
            direct = replace(edit, mode="plain") if isinstance(edit, Link) and edit.mode == "keep" else edit
            for user in dict.fromkeys(users) or [place.failing]:
                yield user, edit if user is place.failing else direct
        case _:
            yield place.failing, edit


def _plain(place: ProjectLink, claim: Claim, edit: Edit) -> Iterator[tuple[BuildTarget, Edit]]:
    match edit:
        case CompileSource(path):
            yield place.failing, CompileSource(path, place.failing)
        case MakePublic(dependency=dependency):
            yield place.failing, dependency
        case Link() | LinkPackage() | Configure("openmp-runtime"):
            yield place.failing, edit
        case _:
            yield from _best(place, claim, edit)


def _follows_the_code(edit: Edit) -> bool:
    """Libraries and compile flags belong with the code that needs them, and a link's options with that link."""
    is_openmp = isinstance(edit, Configure) and edit.setting.startswith("openmp")
    return isinstance(edit, Link | LinkPackage) or is_openmp or bool(flags_of(edit, "gnu").compile)


def _users(claim: Claim, edit: Edit) -> list[BuildTarget]:
    symbols = [problem for problem in claim.proofs if isinstance(problem, SymbolFacts)]
    names = set(edit.names) if isinstance(edit, Link) else set()
    own = [s for s in symbols if s.reference.name in names or any(c.name in names for c in s.candidates)]
    return [user for symbol in own or symbols for user in symbol.own.users]


def _may_change(place: ProjectLink, user: BuildTarget, edit: Edit) -> bool:
    """Only static libraries may depend on one another in a circle, and objects take in no other objects."""
    if isinstance(edit, LinkTarget) and edit.library.kind == user.kind == "objects":
        return False
    if isinstance(edit, LinkTarget) and place.depends_on(edit.library, user):
        return edit.library is not user and edit.library.kind == user.kind == "static"
    return not place.is_vendored(user.file)


def _in_projects_terms(place: ProjectLink, edit: Edit) -> Edit:
    """A file that the project builds is named by its target, and an object by its source."""
    if not isinstance(edit, Link) or isinstance(edit, LinkTarget):
        return edit
    if edit.file.endswith(OBJECT_SUFFIXES):
        source = _source_of(place, edit.file)
        return CompileSource(source, place.failing) if source else edit
    project = place.project
    # A project that builds a library of that name means its own, though it is not built yet.
    alike = (t for t in project.targets if t.is_linkable and t.output and stem_of(t.output) == stem_of(edit.file))
    library = project.built_as(edit.file) or next((t for t in alike if t is not place.failing), None)
    if library is None or edit.mode == "whole":
        return edit
    return LinkTarget(edit.file, edit.names, edit.mode, edit.by_path, edit.is_at_hand, library=library)


def _source_of(place: ProjectLink, path: str) -> str | None:
    """CMake names an object for its source's path. Elsewhere it lies beside that source, or has its name."""
    inner = re.search(r"\.dir[/\\](.+)", path)
    name = os.path.splitext(inner[1].replace("__", "..") if inner else os.path.basename(path))[0]
    folders = [os.path.dirname(one) for one in (path, place.failing.file, *place.failing.sources)]
    for folder in dict.fromkeys(folders):
        if language_of(name) and os.path.isfile(whole := os.path.normpath(os.path.join(folder, name))):
            return whole
        if named := [one for one in entries(folder) if os.path.splitext(one)[0] == name and language_of(one)]:
            return os.path.join(folder, named[0])
    return None
