"""`source-not-built`: a file of the user's own project defines the symbol, and the build does not compile it."""

from collections.abc import Iterator

from symscope.diagnose.cures import give_c_linkage, provided_that
from symscope.diagnose.own_sources import Sources, doubts_of, in_state, is_a_guess, other_files, source_table
from symscope.diagnose.wording import names, sample, subject
from symscope.model.claim import Claim, Proof, proofs
from symscope.model.edit import Edit
from symscope.model.edit_kinds import CompileSource, EnableLanguage, Generate, Manual
from symscope.model.facts import Facts, SymbolFacts
from symscope.model.grouping import grouped
from symscope.model.phrases import by_number, listed
from symscope.model.project_facts import ProjectFacts, SourceCandidate
from symscope.names.files import is_header
from symscope.names.short import label


def uncompiled_source(facts: Facts) -> Iterator[Claim]:
    if (project := facts.project) is None:
        return
    unbuilt = in_state(facts, "unbuilt")
    for symbols in grouped(unbuilt, lambda symbol: _kind(symbol, unbuilt[symbol])).values():
        sources = {symbol: unbuilt[symbol] for symbol in symbols}
        found = {symbol: Proof("recorded", rival=doubt) for symbol, doubt in doubts_of(project, symbols).items()}
        edits = _edits(project, sources)
        yield Claim(
            "source-not-built", dict(found.items()), _summary(project, sources), edits, source_table(project, sources)
        )


def suspected_source(facts: Facts) -> Iterator[Claim]:
    """No parser sees what a macro writes, but the file that has the macro's call may be the only one left out."""
    if (project := facts.project) is None:
        return
    for suspect, symbols in grouped(facts.unprovided, lambda symbol: symbol.own.suspect).items():
        if suspect:
            summary = f"no target compiles {project.shown(suspect[0])}, where a macro seems to define {names(symbols)}"
            yield Claim("source-not-built", proofs("shape", symbols), summary, [CompileSource(*suspect)])


def generator_not_run(facts: Facts) -> Iterator[Claim]:
    if (project := facts.project) is None:
        return
    for pair, symbols in grouped(facts.unprovided, lambda symbol: symbol.own.generator).items():
        if pair is None:
            continue
        generator, target = pair
        file = project.shown(generator.path)
        edits: list[Edit] = [Generate(generator, target)]
        if generator.tool == "moc" and not is_header(file):
            include = f'#include "{file.rpartition("/")[2].rpartition(".")[0]}.moc"'
            edits.append(Manual("edit-source", include, f"End {file} with this, as a source with Q_OBJECT must:"))
        summary = f"{target.name} does not compile what {generator.tool} writes for {file}"
        yield Claim("source-not-built", proofs("recorded", symbols, project.doubt), summary, edits, [sample(symbols)])


def _kind(symbol: SymbolFacts, source: SourceCandidate) -> tuple[object, ...]:
    """Files that are left out in the same way, from the same target, make one finding."""
    guess = source.definition.path if is_a_guess(symbol) else None
    return source.target, source.listing, bool(source.programs), source.linkage_differs, guess


def _summary(project: ProjectFacts, sources: Sources) -> str:
    first = next(iter(sources.values()))
    paths = list(dict.fromkeys(project.shown(source.definition.path) for source in sources.values()))
    files, defines = listed(paths), f"which {by_number(paths, 'defines', 'define')} {names(sources)}"
    if first.listing.is_listed and first.listing.lacking_language:
        return f"the project does not enable {first.listing.lacking_language}, so CMake skips {files}, {defines}"
    if place := first.listing.excluded_at:
        return f"{project.shown(place[0])}:{place[1]} excludes {files}, {defines}"
    if first.listing.condition:
        return f"the build has {files}, {defines}, only if {first.listing.condition}"
    if first.programs:
        return f"only {subject(one.name for one in first.programs):compiles} {files}, {defines}"
    return f"no target compiles {files}, {defines}"


def _edits(project: ProjectFacts, sources: Sources) -> list[Edit]:
    (symbol, first), *_ = sources.items()
    if place := first.listing.excluded_at:
        where = f"{project.shown(place[0])}:{place[1]}"
        return [Manual("edit-build", where, f"Stop excluding the file at {where}, or leave out its use too.")]
    paths = dict.fromkeys(source.definition.path for source in sources.values())
    edits: list[Edit] = [CompileSource(path, first.target) for path in paths if not first.listing.is_listed]
    if language := first.listing.lacking_language:
        edits.insert(0, EnableLanguage(language))
    if first.listing.is_globbed and not language:
        order = "Configure again, since file(GLOB) sees a new file only then. CONFIGURE_DEPENDS has every build do so."
        edits.append(Manual("edit-build", project.shown(first.definition.path), order))
    elif first.listing.is_listed and not language:
        order = f"Find what keeps {first.target.name} from compiling it, such as HEADER_FILE_ONLY, or configure again."
        edits.append(Manual("edit-build", project.shown(first.definition.path), order))
    if condition := first.listing.condition:
        turn_on = Manual("edit-build", condition, f"Configure the build so that {condition} holds.")
        return [turn_on, *provided_that(f"if {first.target.name} always needs it", edits)]
    if first.linkage_differs and symbol.signature.scheme != "c":
        edits.append(give_c_linkage(sources))
    elif first.linkage_differs:
        edits.append(Manual("edit-source", 'extern "C"', f'Put extern "C" on the definition of {names(sources)}.'))
    if not is_a_guess(symbol):
        return edits
    rivals = [CompileSource(one.definition.path, one.target) for one in other_files(symbol) if one.state == "unbuilt"]
    return provided_that(f"if that {label(symbol.signature)} is meant", edits) + provided_that("or else", rivals[:2])


RULES = (uncompiled_source, suspected_source, generator_not_run)
