"""Judges what `run --fix` made of one break."""

import re
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any

from benchmarks.breaks import Change, Kind

Json = Mapping[str, Any]

_BUILD_FILE = re.compile(r"(?:^|/)(?:CMakeLists\.txt|[^/]+\.(?:cmake|mk)|meson\.build|Makefile|setup\.py)$")
_ABSOLUTE_PATH = re.compile(r"""(?:[\s"'(=,:]|-[LI])/\w""")
_CAUSES: dict[Kind, tuple[str, ...]] = {
    "drop-source": ("source-not-built", "missing-definition", "missing-library"),
    "drop-library": ("missing-library", "dropped-library", "library-order"),
    "drop-target": ("missing-library", "dropped-library", "library-order"),
    "swap-order": ("library-order", "dropped-library"),
    "make-private": ("missing-library",),
    "drop-define": ("source-not-built", "missing-definition", "not-exported"),
    "drop-pic": ("not-pic",),
    "drop-language": ("source-not-built",),
}


def wrong_proofs(
    change: Change, report: Json, definitions: Mapping[str, Set[str]], own: Set[str], root: Path
) -> Iterator[str]:
    """Each `proved` finding that does not fit the break, with the reason.

    `definitions` has the names in each library of the sound build, and `own` the stems of those that it builds.
    """
    symbols = {symbol["name"]: symbol for symbol in report["symbols"]}
    for finding in report["findings"]:
        if finding["confidence"] != "proved":
            continue
        text = " ".join([finding["summary"], *finding["evidence"]])
        explained = [symbols[name] for name in finding["symbols"] if name in symbols]
        # Dropping an argument of a project's own function can shift a source into the place of a library.
        if (change.kind, finding["cause"]) == ("drop-target", "library-not-found"):
            fault = "" if re.search(r"-l\S+\.(?:c|cc|cpp|cxx)\b", text) else "another cause"
        elif finding["cause"] not in _CAUSES[change.kind]:
            fault = "another cause"
        elif change.kind in ("drop-source", "drop-define"):
            fault = "" if _names_the_word(change, finding["cause"], text) else f"does not name {change.word}"
        elif change.kind in ("drop-pic", "drop-language"):
            fault = ""
        else:
            wanted = {name.partition("@")[0] for one in explained for name in (one["name"], one["demangled"])}
            owners = {stem for stem, names in definitions.items() if not wanted.isdisjoint(names)}
            fault = _library_fault(text, owners, [one["provider"] for one in explained if owners <= own], root)
        if fault:
            yield f"{finding['cause']} ({fault}): {finding['summary']}"


def patch_fault(patch: str, changed: Set[str]) -> str:
    """Why a maintainer would not merge a change that builds. Empty if there is no such reason."""
    if others := sorted(name for name in changed if not _BUILD_FILE.search(name)):
        return f"changed {', '.join(others)}"
    if not changed or not patch:
        return "passed with no patch"
    added, removed = (len(_ABSOLUTE_PATH.findall(_lines(patch, sign))) for sign in "+-")
    return "the patch has a path of this machine" if added > removed else ""


def restores(change: Change, patch: str) -> bool:
    """Whether the patch adds the very word that was taken out."""
    word = re.compile(rf"(?<![\w/.-]){re.escape(change.word)}(?![\w/.-])")
    return len(word.findall(_lines(patch, "+"))) > len(word.findall(_lines(patch, "-")))


def _names_the_word(change: Change, cause: str, text: str) -> bool:
    if change.kind == "drop-define":
        return cause == "not-exported" or change.word.removeprefix("-D").partition("=")[0] in text
    return re.search(rf"(?<![\w-]){re.escape(Path(change.word).stem)}\.(?:c|cc|cpp|cxx|o)\b", text) is not None


def _library_fault(text: str, owners: Set[str], own_providers: list[str | None], root: Path) -> str:
    """The finding must name a library that had its symbols, and for one of the project's, no installed namesake."""
    if not any(re.search(rf"(?:\b|\blib|-l){re.escape(stem)}\b", text, re.IGNORECASE) for stem in owners):
        return f"does not name {' or '.join(sorted(owners)) or 'a library of the sound build'}"
    outside = [path for path in own_providers if path and root not in (root / path).parents]
    return f"names {outside[0]}, not the project's own" if outside else ""


def _lines(patch: str, sign: str) -> str:
    return "\n".join(f" {line[1:]}" for line in patch.splitlines() if line[:1] == sign and line[:4] != f"{sign * 3} ")
