"""`unknown`: no rule explains it. This says what was searched, the nearest names, and the usual cures."""

from collections.abc import Iterator

from symscope.diagnose.cures import (
    add_source,
    avoid_other_copy,
    give_c_linkage,
    match_release,
    provided_that,
    reinstall,
    requester,
)
from symscope.diagnose.link_line import link, unseen_and_too_early
from symscope.diagnose.own_sources import own_declaration
from symscope.diagnose.wording import libraries, names, quoted, sample
from symscope.model.claim import Claim, proofs
from symscope.model.edit import Edit
from symscope.model.edit_kinds import Define, LinkOwner, Manual
from symscope.model.facts import Facts, SymbolFacts
from symscope.model.phrases import by_number, count, listed
from symscope.names.difference import has_only_c_types
from symscope.names.short import short_text
from symscope.names.string_abi import MACRO, abi_of_text

_MOST_SPELLED_OUT = 3


def unexplained_complaints(facts: Facts) -> Iterator[Claim]:
    fatal = (c for c in facts.link.complaints if c.fatal and c.kind != "dso-missing" and facts.asks(c))
    if complaints := [complaint for complaint in fatal if facts.file(complaint).known_failure is None]:
        summary = (
            f"the {'load' if facts.link.at_load_time else 'link'} failed for a reason that symscope has no rule for"
        )
        yield Claim(
            "unknown", proofs("none", complaints), summary, (), quoted(complaints) or [c.subject for c in complaints]
        )


def unexplained_symbols(facts: Facts) -> Iterator[Claim]:
    if not (symbols := facts.symbols):
        return
    first = symbols[:_MOST_SPELLED_OUT]
    damaged = [symbol for symbol in symbols if symbol.looks_damaged]
    found = {symbol: symbol.found[0] for symbol in symbols if symbol.is_found}
    number = by_number(symbols, "this symbol", f"these {len(symbols):,} symbols")
    yield Claim(
        "unknown",
        proofs("none", symbols),
        f"no rule explains {number}" if found else f"no searched library defines {number}",
        _load_cures(facts, symbols) if facts.link.at_load_time else _link_cures(facts, symbols),
        [
            *([short_text(symbol.text) for symbol in first] if first == symbols else [sample(symbols)]),
            *(line for symbol in first for line in _look_alikes(symbol)),
            f"{libraries(found):has} {names(found)}, but not for this use." if found else "",
            own_declaration(facts, symbols),
            _what_was_searched(facts),
            f"{count(len(damaged), 'name looks', 'names look')} cut or altered by pasting." if damaged else "",
            f"The symbols of {listed(facts.unreadable)} could not be read." if facts.unreadable else "",
        ],
        advice="`--libs` with the folder of the library that should have it would show why.",
    )


def _look_alikes(symbol: SymbolFacts) -> Iterator[str]:
    wanted = short_text(symbol.text)
    for similar in symbol.similar:
        yield f"Nearest to {wanted}: {short_text(similar.text)} in {similar.library.name}"
    for hint in (hint for hint in symbol.reference.suggestions[:1] if hint.file):
        yield f"The linker asks whether {wanted} is {short_text(hint.text or hint.name)}, in {hint.file}"


def _link_cures(facts: Facts, symbols: list[SymbolFacts]) -> list[Edit]:
    what, who = names(symbols), requester(facts, symbols)
    are_imports = all(symbol.dllimport for symbol in symbols)
    kind = "import library" if are_imports else "library or framework" if facts.toolchain == "apple" else "library"
    after = who.name if who.kind == "library" and facts.order_matters else ""
    add_library = LinkOwner(what, kind, after, when="if it is a DLL's" if are_imports else "if it is a library's")
    edits: list[Edit] = [add_library]
    if not are_imports:
        edits.insert(1 if who.kind == "library" else 0, add_source(symbols))
    for symbol in symbols[:_MOST_SPELLED_OUT]:
        for similar in symbol.similar:
            order = f"Make the declaration of {short_text(symbol.text)} match {short_text(similar.text)}."
            edits.insert(0, Manual("edit-source", similar.text, order, when="if that one is meant"))
    if variables := [
        s for s in symbols if s.signature.scope and s.signature.parameters is None and not s.signature.special
    ]:
        define = f"Define {names(variables)} in one source file, or declare it `inline`."
        edits.append(Manual("edit-source", names(variables), define, when="if it is a variable that is only declared"))
    if early := unseen_and_too_early(facts, symbols[0]):
        edits += provided_that("if it is in one of these, which come before the code that uses it", map(link, early))
    if plain := [symbol for symbol in symbols if _may_be_c_function(symbol)]:
        edits.append(give_c_linkage(plain, "if it is written in C"))
    if facts.toolchain == "apple" and facts.target.arch:
        slice_ = f"Get a build of that library for {facts.target.arch_label} and this platform."
        edits.append(Manual("install", facts.target.arch_label, slice_, when="if it is linked already"))
    if any(symbol.dllimport for symbol in symbols):
        static = "Define the library's static macro, so that its declarations lose __declspec(dllimport)."
        edits.append(Manual("edit-source", "__declspec(dllimport)", static, when="if you link its static library"))
    abis = {abi_of_text(symbol.text) for symbol in symbols} if facts.toolchain in ("gnu", "mingw") else set()
    if abis in ({0}, {1}) and who.takes_flags:
        when = "if that library is linked already, and so has the other std::string ABI"
        edits.append(Define(MACRO, "1" if 0 in abis else "0", replaces=0 in abis, when=when))
    return edits


def _may_be_c_function(symbol: SymbolFacts) -> bool:
    signature = symbol.signature
    is_free = signature.scheme != "c" and not signature.scope and signature.template_arguments is None
    return is_free and signature.name.isidentifier() and has_only_c_types(signature)


def _load_cures(facts: Facts, symbols: list[SymbolFacts]) -> list[Edit]:
    what, who = names(symbols), requester(facts, symbols)
    other_copy = avoid_other_copy(facts)
    if who.kind == "installed":
        return [reinstall(facts, who), other_copy]
    add_library = Manual(
        "edit-build", what, f"Link {who} with the library that has {what}.", when="if it is a library's"
    )
    plain = [symbol for symbol in symbols if _may_be_c_function(symbol)]
    return [
        add_source(symbols),
        add_library,
        *([give_c_linkage(plain, "if it is written in C")] if plain else []),
        *provided_that("if it is linked with that library already", match_release(facts, who, "copy of it")),
        other_copy,
    ]


def _what_was_searched(facts: Facts) -> str:
    fitting = sum(facts.target.accepts(library.target) for library in facts.libraries)
    groups = {
        "at hand": fitting,
        "for another target": len(facts.libraries) - fitting,
        "in the toolchain's folders": facts.system_libraries,
    }
    parts = [f"{count(number, 'library', 'libraries')} {where}" for where, number in groups.items() if number]
    parts[:0] = ["the project's sources"] if facts.project else []
    return f"Searched {listed(parts, 4)}." if parts else "No library was at hand."


RULES = (unexplained_complaints, unexplained_symbols)
