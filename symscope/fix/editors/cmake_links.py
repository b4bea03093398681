"""Links a CMake target to a library, in the call, loop or `if` where its maintainer would."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from symscope.fix.editors import cmake_text
from symscope.fix.editors.cmake_target import SCOPES, ListedTarget
from symscope.fix.editors.draft import Draft, UnpatchableError
from symscope.fix.writers.cmake import cmake_word
from symscope.model.project import BuildTarget
from symscope.project.base import Project
from symscope.project.cmake.syntax import Argument
from symscope.project.sources.declaring import direct_includes

_LINK = "target_link_libraries"
_PARTS_OF_LIBC = {"m", "rt", "dl", "${CMAKE_DL_LIBS}", "Threads::Threads"}


def link(draft: Draft, listed: ListedTarget, words: Sequence[str], conditions: Collection[str] = ()) -> None:
    """`conditions` are those under which the library exists. One that is there already came too early, so it moves."""
    for word in (word for word in words if not word.startswith("-Wl,")):
        for run in listed.own_calls(_LINK)[-1:]:
            early = [one for one in run.call.arguments[1:-1] if one.written in (word, f"-l{word}")]
            if early and not any(one.written in SCOPES for one in run.call.arguments[2:]):
                cmake_text.remove(draft, early[0])
                listed = listed.again()
    conditions = {*conditions, *(f"{word.partition('::')[0]}_FOUND" for word in words if "::" in word)}
    if not (fresh := listed.lacking(_LINK, words)) or listed.link_under(conditions, fresh):
        return
    is_in_loop = listed.statement.name == "foreach" and not listed.definition.callers
    if is_in_loop and _PARTS_OF_LIBC.issuperset(fresh):
        listed.link_with_peers(" ".join(fresh))
    elif fresh[1:] or not listed.link_through_caller(fresh[0]):
        listed.add(_LINK, fresh)


def link_target(project: Project, draft: Draft, listed: ListedTarget, library: BuildTarget) -> None:
    """`listed` must have been read with the library."""
    word, target = usual_name(listed, library), listed.target
    peers = list(filter(None, map(project.named, listed.peers)))
    if len(peers) > 1 and all(_uses_header_of(one, library) for one in (target, *peers)):
        if not any(word in run.texts for run in listed.evaluation.calls(_LINK, target.name)):
            listed.link_with_peers(word)
        return
    definition = listed.evaluation.definition_of(library.name)
    branches = definition.branches if definition else ()
    link(draft, listed, [word], [f"TARGET {library.name}", *(branch.condition for branch in branches)])


def usual_name(listed: ListedTarget, library: BuildTarget) -> str:
    """Its alias, where the project links its targets by those."""
    aliases = {
        run.subject: run.texts[2]
        for run in listed.evaluation.calls("add_library")
        if run.texts[1:2] == ["ALIAS"] and run.words[2:]
    }
    linked = {text for run in listed.evaluation.calls(_LINK) for text in run.texts[1:]}
    own = [alias for alias, name in aliases.items() if name == library.name]
    is_by_alias = not linked.isdisjoint(aliases) and library.name not in linked
    return cmake_word(own[0] if own and is_by_alias else library.name)


def make_public(draft: Draft, library: ListedTarget, names: set[str]) -> None:
    """`names` are what the listfile may call the dependency."""
    for run in library.own_calls(_LINK):
        keyword, section = None, list[Argument]()
        for argument in run.call.arguments[1:]:
            keyword = argument if argument.written in SCOPES else keyword
            section += [argument] if keyword and keyword.written == "PRIVATE" and argument is not keyword else []
        if it := next((one for one in section if _is_called(one.written, names)), None):
            at = run.call.arguments.index(it)
            before, after = run.call.arguments[at - 1], run.call.arguments[at + 1 : at + 2]
            if before.written == "PRIVATE" and all(one.written in SCOPES for one in after):
                draft.replace(run.call.file, before.start, before.end, "PUBLIC")
            else:
                cmake_text.remove(draft, it)
                library.again().add(_LINK, [it.written], "PUBLIC")
            return
    target = library.target
    raise UnpatchableError(target.file, reason=f"it cannot tell where {target.name} links that privately")


def _uses_header_of(program: BuildTarget, library: BuildTarget) -> bool:
    """Whether a program that lacks a library includes a header named for that library, or for one of its sources."""
    own = {library.name.lower(), *(Path(source).stem.lower() for source in library.sources)}
    headers = (Path(name) for source in program.sources[:8] for name in direct_includes(source))
    is_user = any(own.intersection((header.stem.lower(), *header.parts[:-1])) for header in headers)
    return program.kind == "program" and library.name not in program.links and is_user


def _is_called(written: str, names: set[str]) -> bool:
    """`ZLIB::ZLIB`, `${ZLIB_LIBRARIES}` and `z` are one library."""
    packages = {name.partition("::")[0].upper() for name in names}
    variable = re.fullmatch(r'"?\$\{(\w+?)_(?:LIBRARIES|LIBRARY|LIBS)\}"?', written)
    return written.removeprefix("-l") in names or (variable is not None and variable[1].upper() in packages)
