"""What the headers that a compile read show: a dependency that leaks through one, and a copy that they belong to."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from symscope.evidence.context import LinkContext
from symscope.evidence.in_project.project_link import ProjectLink
from symscope.evidence.lookup import Lookup
from symscope.libraries.match.exact import find_definitions
from symscope.libraries.optional_files import contents, matching
from symscope.model.candidate import LibraryFacts
from symscope.model.facts import SymbolFacts
from symscope.model.grouping import grouped
from symscope.model.project import BuildTarget
from symscope.model.project_facts import MixedCopies
from symscope.names.files import is_header, stem_of
from symscope.project.sources.declaring import declaring, direct_includes

_MOST_CHECKS = 8
_MOST_SOURCES = 20


def add_header_use(context: LinkContext, place: ProjectLink, lookups: Sequence[Lookup]) -> None:
    """One symbol speaks for all that the same files want of the same library."""
    if place.project.system in ("cmake", "meson"):
        by_provider = grouped(lookups, lambda one: (one.symbol.own.users, _provider_stem(one.symbol)))
        for (_, stem), same in list(by_provider.items())[:_MOST_CHECKS]:
            if stem and (found := next(_passed_on(place, same[0].symbol, stem), None)):
                for lookup in same:
                    lookup.learn(own=lookup.symbol.own._replace(passed_on=found))
    absent = [one for one in lookups if not one.symbol.own.is_in_project and not one.symbol.library_user]
    by_library = grouped(absent, lambda one: _linked_copy(context, one.symbol))
    for linked, same in list(by_library.items())[:_MOST_CHECKS]:
        if linked and (mixed := _mixed_copies(context, place, same[0], linked)):
            for lookup in same:
                lookup.learn(mixed_copies=mixed)


def _provider_stem(symbol: SymbolFacts) -> str | None:
    if library := symbol.own.library:
        return stem_of(library.output or library.name)
    provider = symbol.provider
    return provider.library.stem if provider and not provider.library.is_linked and not symbol.is_runtime_name else None


def _passed_on(place: ProjectLink, symbol: SymbolFacts, stem: str) -> Iterator[tuple[BuildTarget, str]]:
    """Only a shared library keeps a dependency to itself."""
    provider = symbol.own.library
    for library in (t for t in place.on_line if t.kind == "shared" and t not in symbol.own.users):
        command = place.project.link_command(library)
        if not command or all(stem_of(one.text) != stem for one in command.inputs if one.kind == "library"):
            continue
        read = place.headers_behind(symbol.reference)
        providers = _headers_of(place, provider) if provider else {path for path in read if place.is_outside(path)}
        declared = {os.path.basename(path) for path in declaring(sorted(providers), symbol.signature)}
        own = _headers_of(place, library) - providers
        for header in (path for path in read if path in own):
            includes = {os.path.basename(name) for name in direct_includes(header)}
            if includes & declared or symbol.signature.name.encode("utf-8", "replace") in contents(header):
                yield library, header


def _headers_of(place: ProjectLink, target: BuildTarget) -> set[str]:
    return {path for source in target.sources[:_MOST_SOURCES] for path in place.headers_of(target, source)}


def _linked_copy(context: LinkContext, symbol: SymbolFacts) -> LibraryFacts | None:
    """The library of the link that should have had a name, and lacks it."""
    if any(c.library.origin == "linked" for c in symbol.providers) or symbol.is_runtime_name:
        return None
    linked = [context.library(entry) for one in context.path.linked for entry in one.entries]
    stems = {c.library.stem for c in [*symbol.providers, *symbol.near, *symbol.indexed]}
    stems |= {library.stem for library in symbol.scope_holders}
    return next((library for library in linked if library.stem in stems and not library.is_own), None)


def _mixed_copies(context: LinkContext, place: ProjectLink, lookup: Lookup, linked: LibraryFacts) -> MixedCopies | None:
    symbol = lookup.symbol
    recorded = (path for pair in place.sources_wanting(symbol.reference) for path in place.project.headers_of(*pair))
    headers = [path for path in dict.fromkeys(recorded) if is_header(path)]
    header = next(iter(declaring(headers, symbol.signature)), "")
    found = re.match(r"(.*)[/\\]include(?:[/\\][^/\\]+(?=[/\\]))?", header)
    if not found or os.path.realpath(found[1]) == _prefix_of(linked.path):
        return None
    files = (path for lib in ("lib*", "lib/*-*") for path in matching(Path(found[1]), f"{lib}/*{linked.stem}.*"))
    copies = [
        e for path in files for e in context.path.fitting(context.path.catalog.file(str(path))) if e.stem == linked.stem
    ]
    having = [one.entry for one in find_definitions(context.path.catalog, copies, [lookup.query])[lookup.query]]
    # Headers with no library beside them may well be the linked one's.
    if not having and not any("versioned-name" in c.aspects or "scope" in c.aspects for c in symbol.near):
        return None
    match = context.library(min(having, key=lambda entry: entry.library.kind == "static")) if having else None
    ours = _release_in(symbol.signature.qualified_name) or (_release_of(match) if match else None)
    twin = next((c.difference.existing.qualified_name for c in symbol.near if c.difference), "")
    return MixedCopies(found[0], linked, match, (ours, _release_in(twin) or _release_of(linked)))


def _prefix_of(library: str) -> str:
    """What lies above its `lib` folder. Most systems' `/lib` is `/usr/lib`."""
    found = re.match(r"(.*)[/\\]lib(?:32|64)?[/\\]", os.path.realpath(library))
    return found[1] or "/usr" if found else ""


def _release_in(name: str) -> str | None:
    """That of an inline namespace such as `fmt::v9`."""
    match = re.search(r"::(?:v|lts_|debian)(\d+)::", name)
    return match[1] if match else None


def _release_of(library: LibraryFacts) -> str | None:
    match = re.search(r"\.so\.([\d.]+)$|\.([\d.]+)\.dylib$", os.path.realpath(library.path))
    return match[1] or match[2] if match else None
