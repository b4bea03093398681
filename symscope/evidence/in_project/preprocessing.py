"""Whether the `#if`s around a definition hold, under the flags of the target that compiles it."""

from collections.abc import Mapping

from symscope.evidence.in_project.project_link import ProjectLink
from symscope.model.facts import Facts
from symscope.model.project import BuildTarget, SourceDefinition
from symscope.model.project_facts import Switch
from symscope.project.languages import language_of
from symscope.project.sources.conditions import defines_macro, holds, macros_in

_PLATFORM_MACROS = {
    "elf": ("__linux__", "__unix__", "__unix", "__ELF__"),
    "pe": ("_WIN32",),
    "macho": ("__APPLE__", "__MACH__"),
}
_KNOWN = {"__cplusplus", "_MSC_VER", *(macro for macros in _PLATFORM_MACROS.values() for macro in macros)}


def switch_of(
    definition: SourceDefinition, place: ProjectLink, target: BuildTarget, facts: Facts
) -> tuple[Switch | None, bool]:
    """The first `#if` that is surely off, and whether all are surely on."""
    if not definition.conditions:
        return None, True
    command = place.project.compile_command(target, definition.path)
    given = {macro.partition("=")[0]: macro for macro in (command.defines if command else ())}
    macros = _predefined(facts, definition.path) | {name: m.partition("=")[2] or "1" for name, m in given.items()}
    files = [definition.path, *place.headers_of(target, definition.path)]
    is_on = True
    for condition in definition.conditions:
        names = [name for name in macros_in(condition) if name not in _KNOWN]
        # The compiler sets its own macros, and a header may set any.
        is_open = any(name not in given and (name.startswith("_") or defines_macro(files, name)) for name in names)
        verdict = None if is_open or (names and command is None) else holds(condition, macros)
        if verdict is False:
            macro = next((name for name in names if holds(condition, _flipped(macros, name))), None)
            lead = "/D" if facts.toolchain == "msvc" else "-D"
            return Switch(condition, macro, lead + given[macro] if macro in given else None), False
        is_on = is_on and verdict is True
    return None, is_on


def _predefined(facts: Facts, path: str) -> dict[str, str]:
    macros = dict.fromkeys(_PLATFORM_MACROS.get(facts.target.platform or "", ()), "1")
    macros |= {"_MSC_VER": "1930"} if facts.toolchain == "msvc" else {}
    return macros | ({"__cplusplus": "201703"} if language_of(path) != "C" else {})


def _flipped(macros: Mapping[str, str], name: str) -> dict[str, str]:
    return {key: value for key, value in macros.items() if key != name} if name in macros else {**macros, name: "1"}
