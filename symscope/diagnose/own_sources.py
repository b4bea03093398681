"""The definitions in the user's own sources, for the rules that rest on them."""

from collections.abc import Collection, Mapping, Sequence

from symscope.diagnose.wording import sample
from symscope.model.facts import Facts, SymbolFacts
from symscope.model.grouping import grouped
from symscope.model.project_facts import ProjectFacts, SourceCandidate, SourceState

Sources = Mapping[SymbolFacts, SourceCandidate]
"""Symbols, each with its likeliest definition."""


def in_state(facts: Facts, state: SourceState) -> dict[SymbolFacts, SourceCandidate]:
    """The symbols whose likeliest definition is a plain one, for this platform, in a file that is built so."""
    return {
        symbol: source
        for symbol in facts.symbols
        for source in symbol.own.sources[:1]
        if source.state == state and source.definition.form == "plain" and symbol.own.library is None
        if state == "linked" or source.off is None or source.off.macro
    }


def other_files(symbol: SymbolFacts) -> list[SourceCandidate]:
    """The other files that could serve just as well, for all that their code shows."""
    best, *others = symbol.own.sources
    return [
        one
        for one in others
        if one.definition.form == "plain" and one.state != "linked" and one.off is None and not one.linkage_differs
        if one.definition.parameters == "same" or best.definition.parameters != "same"
    ]


def is_a_guess(symbol: SymbolFacts) -> bool:
    """Whether the likeliest definition may well be a namesake, so that a link with it would prove nothing."""
    best = next(iter(symbol.own.sources), None)
    return best is not None and (best.oddity is not None or any(one.rank == best.rank for one in other_files(symbol)))


def doubts_of(project: ProjectFacts, symbols: Sequence[SymbolFacts]) -> dict[SymbolFacts, str | None]:
    """What keeps each likeliest definition from being proof. One exact match vouches for the rest of its file."""
    best = (one.definition for symbol in symbols for one in symbol.own.sources[:1])
    exact = {definition.path for definition in best if definition.parameters == "same"}
    return {symbol: _doubt_of(project, symbol, exact) for symbol in symbols}


def _doubt_of(project: ProjectFacts, symbol: SymbolFacts, exact: set[str]) -> str | None:
    if not symbol.own.sources:
        return None
    best = symbol.own.sources[0]
    file = project.shown(best.definition.path)
    if others := other_files(symbol):
        return f"{project.shown(others[0].definition.path)} defines that name too."
    if best.oddity:
        where = "its path" if best.oddity.lower() in file.lower() else best.target.name
        return f'By the "{best.oddity}" in {where}, {file} may be for another use.'
    if best.linkage_differs:
        return f"One side gives it a C name, and the other a C++ one, so {file} may have a namesake."
    if not best.is_surely_on:
        condition = best.off.condition if best.off else best.definition.conditions[0]
        return f"The definition is under `#if {condition.expression}`, at {file}:{condition.line}."
    if best.definition.path not in exact:
        return f"The parameters in {file} are spelled otherwise, so it may have another overload."
    return project.doubt


def source_table(project: ProjectFacts, sources: Sources) -> list[str]:
    """A line for each file: where its first definition is, and what it defines."""
    by_file = grouped(sources, lambda symbol: sources[symbol].definition.path)
    places = {path: f"{project.shown(path)}:{sources[some[0]].definition.line}" for path, some in by_file.items()}
    width = max(map(len, places.values()))
    return [f"{places[path]:{width}}   {sample(some)}" for path, some in by_file.items()]


def own_declaration(facts: Facts, symbols: Collection[SymbolFacts]) -> str:
    """A line of evidence on names that the project declares for itself, or has a stand-in for. "" if there are none."""
    odd = [symbol for symbol in symbols if any(one.oddity for one in symbol.own.sources[:1])]
    if odd and facts.project:
        return _doubt_of(facts.project, odd[0], set()) or ""
    declared = [symbol for symbol in symbols if symbol.own.declared_in]
    if not declared or facts.project is None:
        return ""
    file = facts.project.shown(declared[0].own.declared_in or "")
    lead = f"Your own {file} declares {sample(declared)}"
    if (near := next(filter(None, (symbol.own.unusable for symbol in declared)), None)) is None:
        return f"{lead}, and no source of the project defines it."
    flaw = "for itself alone" if near.form == "local" else "beside a main of its own" if near.has_main else "otherwise"
    return f"{lead}, and {facts.project.shown(near.path)}:{near.line} defines it {flaw}."
