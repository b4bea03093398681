"""A report on one screen: grouped by cause, with the fix last so that it is what stays in view."""

from collections.abc import Iterator

from symscope.model.binary import file_name
from symscope.model.failure import LOADERS
from symscope.model.phrases import count, listed
from symscope.model.report import Finding, Fix, Report, TargetResult
from symscope.names.short import short_text
from symscope.render.environment_text import condensed, environment_headline
from symscope.render.gpu_text import gpu_headline, gpu_lines
from symscope.render.layout_text import coverage_sentences, pair_lines
from symscope.render.lines import BLANK, Layout, Line, Style, clipped, line, prose
from symscope.render.patch_text import patch_lines
from symscope.render.several_targets import folded, titled_fixes
from symscope.render.signatures import compared
from symscope.render.tree import tree_lines

_TOOLS = {
    "link.exe": "MSVC link.exe", "ld": "GNU ld", "ld64": "Apple ld", "ld.so": "Linux loader",
    "windows-loader": "Windows loader", "dyld": "macOS loader", "list": "a list of symbols",
}  # fmt: skip
_CONFIDENCE: dict[str, Style] = {"proved": "bold green", "likely": "bold yellow", "unknown": "bold red"}
_LONGEST_PROSE, _FIXES_SHOWN = 600, 5
# The causes that let a file link and load, with what goes wrong after that.
_ONCE_RUNNING = {
    "layout-mismatch": "a layout mismatch can corrupt memory",
    "gpu-architecture": "some GPU code will not run",
}


def report_lines(report: Report, layout: Layout, *, checking: bool = False) -> Iterator[Line]:
    yield prose((headline(report, checking=checking), "bold"))
    report = condensed(report) if report.environment and not layout.verbose else report
    findings = report.findings if layout.verbose else folded(report.findings)
    shown = findings[: layout.most(6)]
    for finding in shown:
        yield BLANK
        yield from _finding_lines(finding, report, layout)
        if finding.advice and (layout.verbose or len(shown) < 3 or not finding.fix.steps):
            yield prose(("  " + finding.advice, "dim"))
    if rest := findings[len(shown) :]:
        yield BLANK
        yield prose(f"{count(len(rest), 'more finding')} ({listed(finding.cause for finding in rest)}): -v shows all.")
    if layout.verbose and report.alternatives:
        yield BLANK
        yield line(("Also considered:", "bold"))
        yield from (prose(f"  {one.cause}: {clipped(one.summary, _LONGEST_PROSE)}") for one in report.alternatives)
    if checking or layout.verbose:
        yield from tree_lines(report.traces, verbose=layout.verbose)
    yield from gpu_lines(report.gpu, verbose=layout.verbose)
    sentences = [*report.notes[: layout.most(4)], *coverage_sentences(report, layout.most(4))]
    notes = [prose(clipped(note, _LONGEST_PROSE)) for note in sentences]
    for block in (notes, _patch_block(report.fix.patch, layout), *_fix_blocks(report, layout)):
        yield from (BLANK, *block) if block else ()


def headline(report: Report, *, checking: bool) -> str:
    if report.gpu and {finding.cause for finding in report.findings} == {"gpu-architecture"}:
        return gpu_headline(report.gpu)
    if report.environment:
        return environment_headline(report, report.environment)
    searched = f" Searched {count(report.searched, 'library', 'libraries')}." if report.searched else ""
    if checking:
        return _verdict(report)
    if not report.findings:
        # The notes name any failure that a later build has mended.
        return f"No link, load or build error {'remains' if report.notes else 'was found'} in this log."
    if not report.targets:
        is_cut_off = all(finding.cause == "log-incomplete" for finding in report.findings)
        return "The build failed." if is_cut_off else "The build failed before the link."
    tools = listed(_tool_label(target) for target in report.targets)
    several = f" in {len(report.targets)} targets" if len(report.targets) > 1 else ""
    if not report.symbols:
        if all(target.tool in LOADERS for target in report.targets):
            return f"The program failed at run time.{searched}"
        return f"The linker complains{several} ({tools}).{searched}"
    unknown = sum(symbol.cause == "unknown" for symbol in report.symbols)
    explained = "all explained" if len(report.symbols) > 1 else "explained"
    explained = (
        explained if not unknown else f"{unknown:,} unexplained" if unknown < len(report.symbols) else "unexplained"
    )
    return f"{count(len(report.symbols), 'unresolved symbol')}{several} ({tools}), {explained}.{searched}"


def _verdict(report: Report) -> str:
    """The headline of `check`."""
    names = listed(file_name(target.name or "") for target in report.targets)
    will = "load" if report.traces else "link"
    if stopping := [finding for finding in report.findings if finding.cause not in _ONCE_RUNNING]:
        missing = f": {count(len(report.symbols), 'symbol is', 'symbols are')} missing" if report.symbols else ""
        failing = listed(file_name(name) for finding in stopping for name in finding.targets)
        is_in_doubt = any(one.doubts for one in report.traces) and all(one.confidence != "proved" for one in stopping)
        return f"{failing or names} {'may' if is_in_doubt else 'will'} not {will}{missing}."
    if report.findings:
        names = "These files" if report.layouts and not report.traces else names
        return f"{names} should {will}, but {listed(_ONCE_RUNNING[finding.cause] for finding in report.findings)}."
    unseen = " Not all layouts could be compared." if report.layouts and report.layouts.unread else ""
    return f"{names}: nothing is missing, so {'it' if len(report.targets) == 1 else 'they'} should {will}.{unseen}"


def _fix_blocks(report: Report, layout: Layout) -> Iterator[list[Line]]:
    fixes = titled_fixes(report, layout.most(_FIXES_SHOWN))
    shown = fixes[: layout.most(_FIXES_SHOWN)]
    yield from (_fix_lines(title, fix, layout) for title, fix in shown)
    if len(shown) < len(fixes):
        yield [line((f"{count(len(fixes) - len(shown), 'more fix', 'more fixes')}: -v shows all.", "dim"))]


def _patch_block(patch: str | None, layout: Layout) -> list[Line]:
    if not patch:
        return []
    lines = list(patch_lines(patch))
    shown = lines[: layout.most(40)]
    more = [line((f"and {len(lines) - len(shown)} more lines: -v shows all", "dim"))] if len(shown) < len(lines) else []
    return [line(("Fix, as a patch:", "bold")), *shown, *more]


def _fix_lines(title: str, fix: Fix, layout: Layout) -> list[Line]:
    """What is to be copied stands on lines of its own, and is never folded."""
    shown = fix.steps[: layout.most(8)]
    lines = [line((f"{title}:", "bold"))] if shown else []
    for step in shown:
        lines.append(prose("  - ", clipped(step.text, _LONGEST_PROSE)))
        lines += (line("      ", (code, "cyan")) for code in step.code.split("\n") if code)
    if len(shown) < len(fix.steps):
        lines.append(line((f"  and {len(fix.steps) - len(shown)} more steps: -v shows all", "dim")))
    return lines


def _tool_label(target: TargetResult) -> str:
    tool = "MinGW ld" if (target.tool, target.toolchain) == ("ld", "mingw") else _TOOLS.get(target.tool, target.tool)
    return f"{tool}, {target.target.arch_label}" if target.target.arch else tool


def _finding_lines(finding: Finding, report: Report, layout: Layout) -> Iterator[Line]:
    confidence = "" if finding.cause == "unknown" else f" ({finding.confidence})"
    is_plain = finding.packages or 1 < len(finding.targets) == len(report.targets) == len(report.traces)
    is_one_of_several = len(report.targets) > 1 and finding.targets and not is_plain
    where = f" [{listed(map(file_name, finding.targets))}]" if is_one_of_several else ""
    summary = clipped(finding.summary, _LONGEST_PROSE)
    yield prose((finding.cause + confidence, _CONFIDENCE[finding.confidence]), f": {summary}{where}")
    shown = finding.evidence[: layout.most(7)]
    yield from (prose("  " + (text if layout.verbose else clipped(text, 2 * layout.width))) for text in shown)
    if len(shown) < len(finding.evidence):
        yield line((f"  and {len(finding.evidence) - len(shown)} more: -v shows all", "dim"))
    for pair in finding.layouts[: layout.most(1)]:
        yield from [BLANK, line((f"  {pair.left.type}", "bold"))] if layout.verbose else ()
        yield from pair_lines(pair, layout.width, everything=layout.verbose)
    if finding.comparisons:
        width = 10_000 if layout.verbose else layout.width
        for one in finding.comparisons[: layout.most(1)]:
            others = 0 if layout.verbose else len(finding.comparisons) - 1
            where = one.where + (f"   (-v shows {others} more)" if others else "")
            yield from compared(("wanted", "has"), one.wanted, one.existing, where, width, colour=layout.colour)
    if layout.verbose:
        names, paired = set(finding.symbols), {one.wanted for one in finding.comparisons}
        for symbol in (s for s in report.symbols if s.name in names and s.demangled not in paired):
            if short_text(symbol.demangled) in finding.evidence:
                continue
            provider = f"   {file_name(symbol.provider)}" if symbol.provider else ""
            yield line("    " + short_text(symbol.demangled), (provider, "dim"))
