"""Gathers the facts of one failed link or load."""

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from symscope.evidence.builds import read_builds
from symscope.evidence.context import LinkContext
from symscope.evidence.installation import installation_of, manager_for
from symscope.evidence.installed_release import release_facts
from symscope.evidence.known_names import add_known_libraries
from symscope.evidence.lookup import Lookup, new_lookups
from symscope.evidence.named_files import file_facts
from symscope.evidence.neighbours import add_neighbours
from symscope.evidence.providers import choose_providers
from symscope.evidence.rival_packages import settle_packages
from symscope.evidence.symbol_search import SymbolSearch
from symscope.knowledge.known_failures import KnownFailures
from symscope.knowledge.library_packages import package_of_library
from symscope.knowledge.msvc_runtime import clue_in
from symscope.libraries.name_table import encoded, names_among
from symscope.model.binary import file_name
from symscope.model.candidate import LibraryFacts
from symscope.model.facts import Facts, InputFacts, ObjectFacts, SymbolFacts
from symscope.model.package import Package
from symscope.names.entry_points import ENTRY_POINTS, is_entry_point
from symscope.names.files import stem_of

if TYPE_CHECKING:
    from symscope.evidence.in_project.project_steps import ProjectEvidence

_MOST_ORIGINS = 50
_MOST_OPAQUE_CHECKS = 50
_C_DRIVER = r"(?:.*-)?(?:gcc|cc|clang|gfortran|mpicc|rustc|ld(?:64)?(?:\.\w+)?|mold)(?:-[\d.]+)?"


def gather(context: LinkContext, imports: Sequence[str] = (), logged: int = 0) -> Facts:
    """For a binary on this machine, `imports` are all the names that it wants, and `logged` how many the log showed."""
    lookups = new_lookups(context.link, context.target, context.toolchain)
    context.learn(logged=logged, links_cxx_runtime=_links_cxx_runtime(context.facts, [one.symbol for one in lookups]))
    known = _known_failures(context.facts)
    settle_packages(context.facts, lookups)

    project = _project_evidence(context)
    SymbolSearch(context, known, project.before_the_system if project else lambda _: ()).run(lookups)
    fitting_releases = add_known_libraries(context, lookups, imports)
    if project:
        project.after_the_search(lookups)
    add_neighbours(context, lookups)
    _add_providers(context, lookups)
    if project:
        project.after_choosing_providers(lookups)
    context.learn(all_symbols=tuple(lookup.symbol for lookup in lookups))

    context.learn(
        libraries=tuple(map(context.library, context.path.primary)),
        inputs=_inputs(context),
        search_folders=_search_folders(context),
        objects=_objects(context),
        files=file_facts(context, known),
        installation=installation_of(context.link, context.facts.trace),
        package=_failing_package(context.facts),
        manager=manager_for(context.link.manager, context.toolchain),
    )
    context.learn(releases=release_facts(context, fitting_releases), builds=read_builds(context))
    was_searched = any("system" in symbol.searched for symbol in context.facts.all_symbols)
    context.learn(system_libraries=len(context.path.elsewhere) if was_searched else 0, unreadable=_unreadable(context))
    return context.facts


def _project_evidence(context: LinkContext) -> "ProjectEvidence | None":
    if context.place is None:
        return None
    from symscope.evidence.in_project.project_steps import ProjectEvidence

    return ProjectEvidence(context, context.place)


def _links_cxx_runtime(facts: Facts, symbols: Sequence[SymbolFacts]) -> bool:
    """Without the command, C++ code that finds what nearly all C++ code needs was linked by a C++ driver."""
    if facts.program:
        return not re.fullmatch(_C_DRIVER, facts.program) and not facts.argument(
            r"-stdlib=libc\+\+|-no(?:std|default)lib.*"
        )
    basics = [(symbol.package.basics, symbol) for symbol in symbols if symbol.package and symbol.package.basics]
    lacks_basics = any(re.match(pattern, symbol.signature.qualified_name + "::") for pattern, symbol in basics)
    return not lacks_basics and any(
        symbol.signature.scheme != "c" or symbol.has_role("cxx-runtime") for symbol in symbols
    )


def _known_failures(facts: Facts) -> KnownFailures:
    link = facts.link
    origins = [origin for reference in link.references[:_MOST_ORIGINS] for origin in reference.origins]
    paths = [link.name, link.linker_path, link.command and link.command.program, *origins]
    named = "".join(f"{path}\n" for path in paths if path)
    # A file that is on this machine is checked for what it is, not for where it lies.
    context = "" if facts.trace and not facts.logged else named
    return KnownFailures(facts.toolchain, "load" if link.at_load_time else "link", named + "".join(link.hints), context)


def _add_providers(context: LinkContext, lookups: Sequence[Lookup]) -> None:
    chosen = choose_providers(context, [lookup.symbol for lookup in lookups])
    for lookup in lookups:
        if lookup.symbol in chosen:
            lookup.learn(provider=chosen[lookup.symbol])
        elif context.target.platform == "pe":
            lookup.learn(msvc_clue=clue_in(lookup.symbol.signature.name))


def _inputs(context: LinkContext) -> tuple[InputFacts, ...]:
    return tuple(
        InputFacts(
            one.input,
            one.position,
            one.stem,
            tuple(map(context.library, one.entries)),
            () if one.entries else tuple(map(context.library, context.path.copies_of(one))),
        )
        for one in context.path.linked
    )


def _search_folders(context: LinkContext) -> dict[str, str]:
    written = context.link.command.search_dirs if context.link.command else ()
    return {os.path.abspath(path): one for one in reversed(written) if (path := context.path.local_path(one))}


def _objects(context: LinkContext) -> ObjectFacts:
    symbols, objects = context.facts.all_symbols, context.path.objects
    lacks_entry_point = any(is_entry_point(symbol.signature) for symbol in symbols)
    defined = b"".join(entry.names() for entry in objects if lacks_entry_point)
    has_tagged_twin = any(symbol.twin("string-abi") for symbol in symbols)
    return ObjectFacts(
        tuple(map(context.library, objects)),
        frozenset(name for name in ENTRY_POINTS if defined and re.search(rf"\0_?{name}[\0@]".encode(), defined)),
        has_tagged_twin and any("St3__1" in name for name in context.path.imported_by_objects),
        context.msvc_runtime,
        _satisfied_by(context) if objects and context.link.command is None else (),
    )


def _satisfied_by(context: LinkContext) -> tuple[LibraryFacts, ...]:
    """Looks only at other copies of the chosen providers."""
    providers = [candidate for symbol in context.facts.all_symbols for candidate in symbol.providers]
    having, missing = {context.entry(candidate.library) for candidate in providers}, {c.name for c in providers}
    names = {(entry.name, entry.library.target) for entry in having}
    copies = [e for e in context.path.search.given if e not in having and (e.name, e.library.target) in names]
    used = {e: names_among(e.names(), set(map(encoded, context.path.imported_by_objects))) for e in copies}
    return tuple(context.library(entry) for entry in copies if used[entry] and missing.isdisjoint(used[entry]))


def _failing_package(facts: Facts) -> Package | None:
    return package_of_library(stem_of(facts.link.name)) if facts.link.at_load_time and facts.link.name else None


def _unreadable(context: LinkContext) -> tuple[str, ...]:
    """Matters only where some name was not found, which any of these files may have."""
    if all(symbol.providers for symbol in context.facts.all_symbols):
        return ()
    path = context.path
    skipped = [one.path for one in path.catalog.skipped if not path.is_default_folder(os.path.dirname(one.path))]
    unindexed = [entry for entry in path.fitting(path.primary) if entry.library.lacks_index]
    opaque = [entry.path for entry in unindexed[:_MOST_OPAQUE_CHECKS] if (binary := entry.read()) and binary.opaque]
    # The linker did read the link's own objects.
    objects = {entry.name for entry in path.objects}
    return tuple(name for name in map(file_name, [*skipped, *opaque]) if name not in objects)
