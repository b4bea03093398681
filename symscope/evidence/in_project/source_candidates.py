"""Weighs the definitions that a project's sources have of a symbol, against how the build treats their files."""

import os
from collections.abc import Sequence
from functools import cache
from itertools import islice

from symscope.evidence.in_project import oddities
from symscope.evidence.in_project.preprocessing import switch_of
from symscope.evidence.in_project.project_link import ProjectLink
from symscope.libraries.optional_files import contents, entries
from symscope.model.facts import Facts, SymbolFacts
from symscope.model.grouping import grouped
from symscope.model.project import BuildTarget, Mentions, SourceDefinition, SourceListing
from symscope.model.project_facts import SourceCandidate, SourceState, Switch
from symscope.names.difference import has_only_c_types
from symscope.names.entry_points import is_entry_point
from symscope.project.languages import language_of
from symscope.project.sources.declaring import direct_includes

_MOST_FILES = 24
_MOST_NEIGHBOURS = 300
_MOST_LISTERS = 12


class SourceWeigher:
    def __init__(self, place: ProjectLink, facts: Facts) -> None:
        self._place = place
        self._project = place.project
        self._facts = facts
        self._includes = cache(lambda path: {os.path.basename(name) for name in direct_includes(path)})
        self._compiling = cache(lambda path: self._project.compiling(path) or self._compiling_through_include(path))
        self._listing = cache(self._project.listing_of)
        self._folders = cache(lambda target: grouped(target.sources, os.path.dirname))

    def candidates(self, symbol: SymbolFacts, mentions: Mentions) -> tuple[SourceCandidate, ...]:
        """The best definition of each file, the likeliest file first."""
        compiled = (one for definition in mentions.definitions for one in self._in_sources(definition))
        possible = [one for one in compiled if self._may_be_meant(symbol, one)]
        by_file = list(grouped(possible, lambda one: one.path).values())
        by_file.sort(key=lambda some: -self._nearness(symbol, some[0].path))
        weighed = [[self._weigh(symbol, one, mentions) for one in some] for some in by_file[:_MOST_FILES]]
        best = (min(some, key=lambda candidate: candidate.rank) for some in weighed)
        return tuple(sorted(best, key=lambda candidate: candidate.rank))

    def home_of(self, path: str, users: Sequence[BuildTarget]) -> BuildTarget:
        """The target of the link that compiles the most of a file's neighbours, or else the one that wants it."""
        folder, stem = os.path.split(os.path.splitext(path)[0])
        editable = [target for target in self._place.on_line if not self._place.is_vendored(target.file)]

        def claim(target: BuildTarget) -> tuple[int, ...]:
            beside = self._folders(target).get(folder, [])
            has_twin = any(os.path.splitext(os.path.basename(one))[0] == stem for one in target.sources)
            is_library_user = target in users and target.is_linkable
            return has_twin, is_library_user and bool(beside), len(beside), is_library_user, target in users

        return max(editable or [self._place.failing], key=claim)

    def is_stand_in(self, symbol: SymbolFacts, library: BuildTarget) -> bool:
        """Whether its name, or the file in which it has the symbol, marks a library as for another use."""
        if own := [one for one in symbol.own.sources if library in self._compiling(one.definition.path)]:
            return own[0].oddity is not None
        return bool(oddities.marks_of_target(library.name) - self._usual_words(symbol))

    def _in_sources(self, definition: SourceDefinition) -> list[SourceDefinition]:
        """A definition in an `.inl` file is that of the one source beside it that includes it."""
        path = definition.path
        if language_of(path):
            return [definition]
        if definition.form != "plain":
            return []
        includers = self._includers(path)
        return [definition._replace(path=includers[0], line=1)] if len(includers) == 1 else []

    def _includers(self, path: str) -> list[str]:
        """The sources beside a file that `#include` it."""
        folder, name = os.path.split(path)
        sources = islice((os.path.join(folder, one) for one in entries(folder) if language_of(one)), _MOST_NEIGHBOURS)
        return [one for one in sources if os.fsencode(name) in contents(one) and name in self._includes(one)]

    def _may_be_meant(self, symbol: SymbolFacts, definition: SourceDefinition) -> bool:
        if definition.parameters == "other" or definition.form == "local":
            return False
        if definition.linkage == "c" and symbol.signature.parameters and not has_only_c_types(symbol.signature):
            return False
        compiling = self._project.compiling(definition.path)
        if is_entry_point(symbol.signature):
            return not compiling and self._nearness(symbol, definition.path) > 0
        is_in_link = any(target in self._place.on_line for target in compiling)
        is_in_library = any(target.is_linkable for target in compiling)
        return is_in_link or is_in_library or not definition.has_main

    def _weigh(self, symbol: SymbolFacts, definition: SourceDefinition, mentions: Mentions) -> SourceCandidate:
        path, users = definition.path, self._place.users_of(symbol.reference)
        state, target = self._state_of(path, users)
        target, listing = self._listed_in(path, target) if state == "unbuilt" else (target, SourceListing())
        off, is_surely_on = switch_of(definition, self._place, target, self._facts)
        if off and off.macro and oddities.marks_of_macro(off.macro) - oddities.words_in(target.name):
            off = Switch(off.condition)
        differs = self._linkage_differs(symbol, definition, mentions)
        oddity = self._oddity(symbol, path, target, mentions) if state != "linked" and not listing.is_listed else None
        rank = (
            definition.form != "plain",
            off is not None and off.macro is None,
            oddity is not None,
            differs,
            not listing.is_listed,
            listing.condition is not None or listing.excluded_at is not None,
            off is not None,
            definition.parameters != "same",
            not self._shares_header(symbol, path),
            -self._nearness(symbol, path),
        )
        programs = tuple(self._project.compiling(path)) if state == "unbuilt" else ()
        return SourceCandidate(definition, state, target, programs, listing, off, is_surely_on, differs, oddity, rank)

    def _listed_in(self, path: str, home: BuildTarget) -> tuple[BuildTarget, SourceListing]:
        """Another target of the link may list the file already, in a stale glob or a language that is not enabled."""
        is_skipped, folder = self._listing(path, home).lacking_language, os.path.dirname(path)
        others = (one for one in self._place.on_line if is_skipped or folder in self._folders(one))
        listing = (one for one in (home, *islice(others, _MOST_LISTERS)) if self._listing(path, one).is_listed)
        target = next(listing, home)
        return target, self._listing(path, target)

    def _state_of(self, path: str, users: Sequence[BuildTarget]) -> tuple[SourceState, BuildTarget]:
        compiling = self._compiling(path)
        if linked := [target for target in compiling if target in self._place.on_line]:
            return "linked", linked[0]
        if libraries := [target for target in compiling if target.is_linkable]:
            return "unlinked", self._library_among(libraries, users)
        return "unbuilt", self.home_of(path, users)

    def _compiling_through_include(self, path: str) -> list[BuildTarget]:
        """A source that one beside it `#include`s is compiled with that."""
        return [target for one in self._includers(path) for target in self._project.compiling(one)]

    def _library_among(self, libraries: list[BuildTarget], users: Sequence[BuildTarget]) -> BuildTarget:
        """Of several that compile one file: a library rather than its objects, and the one that brings the least."""
        holders = [t for t in self._project.targets if t.is_linkable and any(one.name in t.links for one in libraries)]
        wraps = [t for t in holders if all(one.kind == "objects" for one in libraries) and t not in self._place.on_line]
        usual = {target.kind for target in self._place.on_line[1:]} or {"static"}
        return min(
            wraps or libraries,
            key=lambda t: (
                any(self._place.depends_on(t, u) for u in users),
                len(t.sources),
                t.kind not in usual,
                len(t.name),
            ),
        )

    def _linkage_differs(self, symbol: SymbolFacts, definition: SourceDefinition, mentions: Mentions) -> bool:
        """A definition in C++ takes C's linkage from a header that it includes."""
        signature = symbol.signature
        if signature.scope or signature.special or is_entry_point(signature):
            return False
        included = self._includes(definition.path)
        is_c = definition.linkage == "c" or any(
            one.linkage == "c" and (os.path.basename(one.path) in included or language_of(one.path) is None)
            for one in mentions.declarations
        )
        return is_c != (signature.scheme == "c") and not (definition.is_data and signature.scheme == "c")

    def _oddity(self, symbol: SymbolFacts, path: str, target: BuildTarget, mentions: Mentions) -> str | None:
        is_linked = target in self._place.on_line
        marks = oddities.marks_of_file(
            os.path.relpath(path, self._project.root),
            self._facts.target.platform,
            is_beside_own=is_linked and os.path.dirname(path) in self._folders(target),
        )
        marks |= set() if is_linked else oddities.marks_of_target(target.name)
        # An old copy has the signature that the compiled file has since changed.
        marks |= oddities.marks_of_copy(path, (one.path for one in mentions.definitions if self._compiling(one.path)))
        return min(marks - self._usual_words(symbol), default=None)

    def _usual_words(self, symbol: SymbolFacts) -> set[str]:
        """A test may well want a test's helper."""
        wanting = [os.path.relpath(one, self._project.root) for _, one in self._place.sources_wanting(symbol.reference)]
        return oddities.words_in(self._place.failing.name, *wanting, symbol.signature.qualified_name)

    def _shares_header(self, symbol: SymbolFacts, path: str) -> bool:
        headers = self._place.headers_behind(symbol.reference)
        return any(os.path.basename(one) in self._includes(path) for one in headers if not self._place.is_outside(one))

    def _nearness(self, symbol: SymbolFacts, path: str) -> int:
        """2 for a file that is named for the target, 1 for one beside its sources or in a folder of its name."""
        users = self._place.users_of(symbol.reference)
        folder, stem = os.path.split(os.path.splitext(path)[0])
        if any(user.name == stem for user in users):
            return 2
        return any(folder in self._folders(user) or os.path.basename(folder) == user.name for user in users)
