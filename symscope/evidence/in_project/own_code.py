"""Looks for a link's symbols in the user's own project, before any library of the system's."""

import os
import re
from collections.abc import Sequence

from symscope.evidence.context import LinkContext
from symscope.evidence.in_project.project_link import ProjectLink
from symscope.evidence.in_project.source_candidates import SourceWeigher
from symscope.evidence.in_project.suspects import suspect_among, uncompiled_neighbours
from symscope.evidence.lookup import Lookup, find_exact
from symscope.libraries.entry import Entry
from symscope.libraries.name_table import all_names, encoded, names_among
from symscope.libraries.optional_files import contents
from symscope.model.facts import SymbolFacts
from symscope.model.project import BuildTarget, Generator, Mentions
from symscope.model.project_facts import OwnCode
from symscope.names.files import stem_of
from symscope.names.namesakes import is_everyday_name, is_everyday_word
from symscope.project.languages import language_of
from symscope.project.sources.declaring import declaring

# A larger header is more likely a copy of the library's own than the user's work.
_LARGEST_OWN_HEADER = 16 << 10
_MOST_HEADER_CHECKS = 40
_MOST_SUSPECTED = 100
_FEWEST_SHARED = 3
_GENERATED_SOURCE = {"moc": r"(?:moc_)?{}\.(?:cpp|cc|cxx)", "protoc": r"{}(?:\.grpc)?\.pb\.cc"}


class OwnCodeSearch:
    """`run` comes before the search of the system's folders, which it spares what the project has. `settle` follows."""

    def __init__(self, context: LinkContext, place: ProjectLink) -> None:
        self._context = context
        self._place = place
        self._project = place.project
        self._weigher = SourceWeigher(place, context.facts)
        self._declared_outside: dict[object, bool] = {}

    def run(self, lookups: Sequence[Lookup]) -> list[Lookup]:
        """Gives those that are the project's own."""
        for lookup in lookups:
            lookup.learn(own=OwnCode(self._place.users_of(lookup.symbol.reference)))
        sought = [lookup for lookup in lookups if _may_be_own(lookup.symbol)]
        mentions = self._project.tree.mentions([lookup.symbol.signature for lookup in sought]) if sought else {}
        for lookup in sought:
            self._learn_sources(lookup, mentions[lookup.symbol.signature])
        self._search_outputs(sought)
        own = [one for one in sought if one.symbol.own.is_in_project and not self._is_a_librarys(one)]
        for lookup in own:
            _disown_libraries(lookup)
        return own

    def settle(self, lookups: Sequence[Lookup]) -> None:
        """Where both a library and the project have a name, the header that declared it says which is meant."""
        self._disown_installed_copies(lookups)
        for lookup in lookups:
            symbol = lookup.symbol
            others = [
                c for c in [*symbol.providers, *symbol.indexed] if not c.library.is_own and not c.library.is_linked
            ]
            if not others:
                continue
            if symbol.own.is_in_project:
                if self._is_declared_outside(lookup):
                    lookup.learn(own=OwnCode(symbol.own.users))
                else:
                    _disown_libraries(lookup)
            elif symbol.own.declared_in:
                lookup.judge("unclear", [c for c in others if not c.library.is_given])
            elif (unclear := [c for c in others if c.ownership == "unclear"]) and self._is_declared_outside(lookup):
                lookup.judge("owner", unclear)

    def add_suspects(self, lookups: Sequence[Lookup]) -> None:
        symbols = {one: one.symbol for one in lookups if _may_be_own(one.symbol) and not one.symbol.own.sources}
        lost = [one for one, s in symbols.items() if not (s.own.is_in_project or s.is_found or s.indexed)]
        paths = uncompiled_neighbours(self._place) if lost else []
        for lookup in lost[:_MOST_SUSPECTED] if paths else ():
            if path := suspect_among(paths, lookup.symbol.signature.name):
                own = lookup.symbol.own
                lookup.learn(own=own._replace(suspect=(path, self._weigher.home_of(path, own.users)), declared_in=None))

    def _disown_installed_copies(self, lookups: Sequence[Lookup]) -> None:
        """A library that shares definitions with the link's own code is an installed build of this very project."""
        context = self._context
        found = {c.library for one in lookups for c in one.symbol.found if c.library.origin == "system"}
        if not (found := {library for library in found if library not in map(context.library, context.path.runtime)}):
            return
        linked = (entry for one in context.path.linked for entry in one.entries if context.library(entry).is_own)
        loaded = context.path.named_in_log(context.link.name or "") if context.link.at_load_time else []
        own = {
            encoded(name) for entry in [*context.path.objects, *linked, *loaded] for name in all_names(entry.names())
        }
        copies = {library for library in found if _share_code(context.entry(library), own)}
        for lookup in lookups:
            theirs = [c for c in lookup.symbol.candidates if c.library in copies]
            if theirs and not self._headers_show_outside(lookup):
                _disown_libraries(lookup)

    def _learn_sources(self, lookup: Lookup, mentions: Mentions) -> None:
        own = lookup.symbol.own._replace(sources=self._weigher.candidates(lookup.symbol, mentions))
        best = next((one for one in own.sources[:1] if one.definition.form == "plain"), None)
        # A vtable of a class with Q_OBJECT is moc's, whatever else of the class is compiled.
        if mentions.generator and (best is None or best.state == "linked"):
            own = self._with_generator(own, mentions.generator)
        elif best and best.state == "unlinked" and not best.off and not best.linkage_differs:
            own = own._replace(library=best.target)
        if not own.sources:
            own = own._replace(unusable=next((one for one in mentions.definitions if language_of(one.path)), None))
        if not own.is_in_project and (header := _own_declaration(lookup.symbol, mentions, self._place)):
            own = own if self._is_declared_outside(lookup) else own._replace(declared_in=header)
        lookup.learn(own=own)

    def _with_generator(self, own: OwnCode, generator: Generator) -> OwnCode:
        """Another target may compile what the tool writes, or the rest of the class."""
        stem = re.escape(os.path.splitext(os.path.basename(generator.path))[0])
        pattern = re.compile(r"[/\\]" + _GENERATED_SOURCE[generator.tool].format(stem) + "$")
        having = [target for target in self._project.targets if any(map(pattern.search, target.sources))]
        linked = [target for target in having if target in self._place.on_line]
        if not linked and (libraries := [target for target in having if target.is_linkable]):
            return own._replace(sources=(), library=libraries[0])
        if linked and generator.tool == "protoc":
            return own
        home = linked[0] if linked else self._weigher.home_of(generator.path, own.users)
        return own._replace(sources=(), generator=(generator, home))

    def _search_outputs(self, lookups: Sequence[Lookup]) -> None:
        """A built library shows what macros and generators define too."""
        unlinked = [t for t in self._project.targets if t.is_linkable and t.output and t not in self._place.on_line]
        lost = [one for one in lookups if not one.symbol.own.is_in_project and not one.symbol.providers]
        named = {one.symbol.own.library for one in lookups}
        files = [t.output for t in unlinked if (lost or t in named) and t.output and os.path.isfile(t.output)]
        find_exact(self._context, lookups, [e for path in files for e in self._context.path.catalog.file(path)])
        for lookup in lookups:
            own = lookup.symbol.own
            built = {c: self._project.built_as(c.library.path) for c in lookup.symbol.providers}
            having = {c: target for c, target in built.items() if target and target in unlinked}
            odd = [c for c, target in having.items() if self._weigher.is_stand_in(lookup.symbol, target)]
            lookup.judge("unclear", odd)
            if having and not own.is_in_project:
                best = min(having, key=lambda c: (c in odd, _by_size(having[c])))
                lookup.learn(own=own._replace(library=having[best], declared_in=None))

    def _is_a_librarys(self, lookup: Lookup) -> bool:
        """Whether it may be, so that the search must go on."""
        own = lookup.symbol.own
        may_be_shared = not lookup.symbol.signature.scope or lookup.symbol.package is not None
        is_doubtful = not own.library and any(one.oddity or one.linkage_differs for one in own.sources[:1])
        return is_doubtful or (may_be_shared and self._is_declared_outside(lookup))

    def _is_declared_outside(self, lookup: Lookup) -> bool:
        """Past the limit, a known package's name is taken to be."""
        symbol, shown = lookup.symbol, self._headers_show_outside(lookup)
        return symbol.package is not None and not symbol.own.is_in_project if shown is None else shown

    def _headers_show_outside(self, lookup: Lookup) -> bool | None:
        """One name speaks for its class or namespace. None past the limit."""
        symbol = lookup.symbol
        key = symbol.signature.scope or symbol.signature.name
        if key not in self._declared_outside and len(self._declared_outside) < _MOST_HEADER_CHECKS:
            outside = [path for path in self._place.headers_behind(symbol.reference) if self._place.is_outside(path)]
            self._declared_outside[key] = bool(declaring(outside, symbol.signature))
        return self._declared_outside.get(key)


def _disown_libraries(lookup: Lookup) -> None:
    """The symbol is the project's, so whatever an outside library has of that name is another function."""
    seen = tuple(candidate for candidate in lookup.symbol.candidates if candidate.library.origin != "index")
    lookup.learn(candidates=seen, package=None, rivals=(), known_failure=None)
    # The system's copy of a library that the project builds has a linked one's name, but is not that file.
    outside = (c for c in seen if not c.library.is_own)
    lookup.judge("stranger", [c for c in outside if not c.library.is_linked or c.library.origin == "system"])


def _may_be_own(symbol: SymbolFacts) -> bool:
    """The C library has `log` and `round`, and so may any program."""
    is_reserved = symbol.is_runtime_name and not is_everyday_word(symbol.signature.qualified_name)
    return not is_reserved and not any(c.library.is_linked for c in symbol.providers)


def _own_declaration(symbol: SymbolFacts, mentions: Mentions, place: ProjectLink) -> str | None:
    """People do declare a library's function by hand in a source file, and BLAS's in a header."""
    name = symbol.signature.name
    for one in mentions.declarations if not name.endswith("_") else ():
        is_own_header = language_of(one.path) is None and len(contents(one.path)) < _LARGEST_OWN_HEADER
        if (is_own_header or (is_everyday_name(name) and not symbol.is_runtime_name)) and not place.is_vendored(
            one.path
        ):
            return one.path
    return None


def _share_code(entry: Entry, own: set[bytes]) -> bool:
    """Inline functions and templates are weak, and in every user of a library."""
    shared = [
        name
        for name in names_among(entry.names(), own)
        if not name.startswith(("_ZNS", "_ZNKS", "_ZS", "_ZT", "_init", "_fini", "_e", "__"))
    ]
    return sum(symbol.binding != "weak" for symbol in entry.symbols(shared[:200])) >= _FEWEST_SHARED


def _by_size(target: BuildTarget) -> tuple[int, int]:
    return len(target.sources), len(stem_of(target.name))
