"""Generated CMake projects: a very large one with a source left out, and one that takes a while to build."""

import math
import sys
import time
from pathlib import Path

from tests.support.tools import run, write

MISSING = "load"
"""The unqualified name of what the large project lacks. Every one of its files defines and calls a namesake."""
_MEMBERS = (MISSING, "save", "open", "close", "reset", "update", "size", "find", "parse", "flush", "visit", "apply")
_HEAD = "cmake_minimum_required(VERSION 3.16)\nproject(large CXX)\n"
_BODY = """
// Brings the {member} step up to date, and returns how much of the budget is left for the next one.
int Part{number}::{member}(int budget) {{
    Part{other} next;
    for (int round = 0; round < budget && state_ < {number}; ++round) {{
        if (round % 3 == 0) {{
            state_ += next.load(round - 1);
        }} else {{
            state_ -= next.{member}(budget / 2) + load(round / 2);
        }}
    }}
    return budget - state_;
}}
"""


def large_tree(root: Path, targets: int = 500, files: int = 40) -> Path:
    """Configures the tree and builds one program, whose list lacks a source. Returns the log of its link."""
    failing, left_out = targets // 2, files // 2
    write(root, {"CMakeLists.txt": _HEAD + "\n".join(f"add_subdirectory(src/m{one})" for one in range(targets))})
    for target in range(targets):
        names = [f"part{number}.cpp" for number in range(files)]
        sources = {name: _source(target, number, files) for number, name in enumerate(names)}
        listed = "\n  ".join(name for name in names if (target, name) != (failing, names[left_out]))
        calls = f"add_library(m{target}\n  {listed})"
        if target == failing:
            sources[names[0]] += "\nint main() {}"
            calls = f"add_executable(m{target}\n  {listed})"
        elif target % 10 and target - 1 != failing:
            calls += f"\ntarget_link_libraries(m{target} PRIVATE m{target - 1})"
        write(root / "src" / f"m{target}", {**sources, "parts.h": _header(target, files), "CMakeLists.txt": calls})
    run("cmake -B build -G Ninja", cwd=root)
    log = root.with_suffix(".log")
    log.write_text(run(f"cmake --build build --target m{failing}", cwd=root, check=False).stdout, "utf-8")
    answer = run([sys.executable, "-m", "symscope", "resolve", log], cwd=root, check=False).stdout
    if "source-not-built" not in answer or f"src/m{failing}/part{left_out}.cpp" not in answer:
        raise SystemExit(f"the diagnosis does not name the source that is left out:\n{answer}")
    return log


def passing_build(root: Path, seconds: float = 10) -> str:
    """Makes a project with enough files to build for about that long here. Returns the command that rebuilds it."""
    command = f"cmake --build {root / 'build'} --clean-first"
    files = 16
    for _ in range(2):
        sources = {f"part{n}.cpp": "#include <map>\n#include <string>\n" + _source(0, n, files) for n in range(files)}
        project = f"{_HEAD}add_executable(app main.cpp {' '.join(sources)})"
        write(root, {**sources, "parts.h": _header(0, files), "main.cpp": "int main() {}", "CMakeLists.txt": project})
        run("cmake -B build -G Ninja", cwd=root)
        began = time.perf_counter()
        run(command)
        files = math.ceil(files * seconds / (time.perf_counter() - began))
    return command


def _header(target: int, files: int) -> str:
    members = "".join(f"    int {member}(int budget);\n" for member in _MEMBERS)
    classes = "".join(f"struct Part{number} {{\n{members}    int state_ = 0;\n}};\n" for number in range(files))
    return f"#pragma once\nnamespace m{target} {{\n{classes}}}"


def _source(target: int, number: int, files: int) -> str:
    """About 5 KB."""
    bodies = "".join(_BODY.format(member=member, number=number, other=(number + 1) % files) for member in _MEMBERS)
    return f'#include "parts.h"\n\nnamespace m{target} {{\n{bodies}\n}}'
