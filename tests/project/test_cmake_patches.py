"""The patch for a CMake project is what its maintainer would write, however the listfiles are laid out."""

import codecs
import os
from pathlib import Path

import pytest

import symscope
from tests.support.cli import COMMAND, as_json
from tests.support.cli import symscope as run_symscope
from tests.support.projects import HEAD, NINJA, BrokenProject, listfile
from tests.support.scenario import calls, defines
from tests.support.tools import run, tool, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")
SOURCES = {"src/main.c": calls("k_f"), "src/a.c": "int a;", "src/z.c": "int z;", "src/k.c": defines("k_f")}
ZLIB_USER = {"main.c": "#include <zlib.h>\nint main(void) { return !zlibVersion(); }"}


def with_marks(text):
    """`[[...]]` marks what the patch must add."""
    return text.replace("[[", "").replace("]]", "")


def without_marked(text):
    first, *rest = text.split("[[")
    return first + "".join(part.partition("]]")[2] for part in rest)


def check(marked, files):
    listfiles = marked if isinstance(marked, dict) else {"CMakeLists.txt": marked}
    listfiles = listfiles | {"CMakeLists.txt": listfile(listfiles["CMakeLists.txt"])}
    BrokenProject(files | {name: without_marked(text) for name, text in listfiles.items()}).is_cured()
    assert {name: Path(name).read_text() for name in listfiles} == {
        name: with_marks(text) + "\n" for name, text in listfiles.items()
    }


@pytest.mark.parametrize(
    "marked",
    [
        "set(SRC\n\tsrc/a.c\n[[\tsrc/k.c\n]]\tsrc/main.c\n\tsrc/z.c\n)\nadd_executable(app ${SRC})",
        "add_executable(app\n  src/z.c\n  src/main.c # the program\n[[  src/k.c\n]]  )",
        'set(D ${PROJECT_SOURCE_DIR}/src)\nlist(APPEND S "${D}/main.c"[[ "${D}/k.c"]])\nadd_executable(${PROJECT_NAME} ${S})',
        "set(S main.c[[ k.c]])\nlist(TRANSFORM S PREPEND src/)\nadd_executable(app ${S})",
        "function(tool name)\n  add_executable(${name} ${ARGN})\nendfunction()\ntool(app src/main.c[[ src/k.c]])",
        'function(tool)\n  cmake_parse_arguments(T "" "NAME" "SRCS;DEPS" ${ARGN})\n  add_executable(${T_NAME} ${T_SRCS})\n'
        "  target_link_libraries(${T_NAME} ${T_DEPS})\nendfunction()\ntool(NAME app SRCS src/main.c[[ src/k.c]] DEPS m)",
        "set(S src/main.c[[ src/k.c]])\nif(UNIX)\n  list(APPEND S src/a.c src/z.c)\nendif()\nadd_executable(app ${S})",
        "file(GLOB S src/m*.c)\nadd_executable(app ${S}[[ src/k.c]])",
        "foreach(n main)\n  add_executable(${n} src/${n}.c)\nendforeach()[[\ntarget_sources(main PRIVATE src/k.c)]]",
        {"CMakeLists.txt": "add_executable(app)\nadd_subdirectory(src)", "src/CMakeLists.txt": "target_sources(app PRIVATE main.c[[ k.c]])"},
        {"CMakeLists.txt": "include(cmake/files.cmake)\nadd_executable(app ${S})", "cmake/files.cmake": "set(S src/main.c[[ src/k.c]])"},
        {"CMakeLists.txt": "add_subdirectory(cli)", "cli/CMakeLists.txt": "add_executable(app ../src/main.c[[ ../src/k.c]])"},
    ],
)  # fmt: skip
def test_a_source_goes_beside_its_neighbours(marked):
    check(marked, SOURCES)


@pytest.mark.parametrize(
    "marked",
    [
        "find_package(Threads)\n[[find_package(ZLIB REQUIRED)\n]]\nadd_executable(app main.c)\n"
        "target_link_libraries(app\n    PRIVATE\n        Threads::Threads\n[[        ZLIB::ZLIB\n]])",
        "find_package(ZLIB REQUIRED)\nadd_executable(${PROJECT_NAME} main.c)[[\ntarget_link_libraries(${PROJECT_NAME} PRIVATE ZLIB::ZLIB)]]",
        "[[FIND_PACKAGE (ZLIB REQUIRED)\n]]# The program.\nADD_EXECUTABLE (app main.c)[[\nTARGET_LINK_LIBRARIES (app PRIVATE ZLIB::ZLIB)]]",
        "[[find_package(ZLIB REQUIRED)\n]]add_executable(app main.c)\n[[target_link_libraries(app ZLIB::ZLIB)\n]]"
        "if(UNIX)\n  target_link_libraries(app m)\nendif()",
        "macro(tool n)\n  add_executable(${n} main.c)\n  target_link_libraries(${n} m)\nendmacro()\n"
        "[[find_package(ZLIB REQUIRED)\n]]tool(app)[[\ntarget_link_libraries(app ZLIB::ZLIB)]]",
        "if(UNIX)\n[[  find_package(ZLIB REQUIRED)\n]]  add_executable(app main.c)\n  target_link_libraries(app PUBLIC m[[ ZLIB::ZLIB]])\nendif()",
    ],
)  # fmt: skip
def test_a_library_is_linked_in_the_files_own_style(marked):
    check(marked, ZLIB_USER)


def test_a_sibling_is_linked_by_its_alias_where_the_others_are():
    marked = (
        "add_library(a src/a.c)\nadd_library(kit::a ALIAS a)\nadd_library(k src/k.c)\nadd_library(kit::k ALIAS k)\n"
        "add_executable(app src/main.c)\ntarget_link_libraries(app PRIVATE kit::a[[ kit::k]])"
    )
    check(marked, SOURCES)


def test_a_static_library_in_a_shared_one_gets_the_property():
    marked = (
        "add_library(base STATIC base.c)\n[[set_target_properties(base PROPERTIES POSITION_INDEPENDENT_CODE ON)\n]]"
        "target_link_libraries(whole PRIVATE base)"
    )
    files = {
        "base.c": "int n; int base_f(void) { return n; }",
        "all.c": "int base_f(void); int f(void) { return base_f(); }",
    }
    check("add_library(whole SHARED all.c)\n" + marked, files)


def test_line_ends_encoding_and_a_last_line_without_its_end_are_kept():
    write(".", SOURCES)
    text = HEAD.format("C").replace("\n", "\r\n").encode() + b"# caf\xe9\nadd_executable(app\r\n  src/main.c)"
    Path("CMakeLists.txt").write_bytes(codecs.BOM_UTF8 + text)
    Path("log").write_text(run(["sh", "-c", NINJA], check=False).stdout)
    environment = {"PYTHONPATH": str(Path(symscope.__file__).parents[1])}
    run(["sh", "-c", '"$@" flags log --style patch | git apply --whitespace=nowarn', "sh", *COMMAND], env=environment)
    assert Path("CMakeLists.txt").read_bytes() == codecs.BOM_UTF8 + text[:-1] + b"\r\n  src/k.c)"


@pytest.mark.parametrize("name", ["a b.c", 'x") execute_process(COMMAND touch pwned) #.c', "${y}.c"])
def test_a_files_name_stays_text(name):
    files = {"CMakeLists.txt": listfile("add_executable(app main.c)"), "main.c": calls("k_f"), name: defines("k_f")}
    project = BrokenProject(files)
    run("git apply", stdin=project.report.fix.patch)
    run("cmake -S . -B build", check=False)
    assert len(project.added) == 1
    assert not list(Path().rglob("pwned"))
    assert name != "a b.c" or run("cmake --build build").returncode == 0


def test_a_listfile_behind_a_link_to_outside_gets_the_snippet(tmp_path):
    write(".", {"elsewhere.txt": listfile("add_executable(app src/main.c)")})
    os.mkdir("project")
    os.chdir("project")
    os.symlink(tmp_path / "elsewhere.txt", "CMakeLists.txt")
    project = BrokenProject(SOURCES)
    assert project.report.fix.patch is None
    assert "not one of the project's own files" in project.report.notes[-1]
    assert "target_sources(app PRIVATE src/k.c)" in project.report.fix.steps[0].code


def test_every_format_shows_the_patch():
    project = BrokenProject({"CMakeLists.txt": listfile("add_executable(app src/main.c)")} | SOURCES)
    log, line = project.log.encode(), "+add_executable(app src/main.c src/k.c)\n"
    assert run_symscope("resolve", stdin=log).stdout.endswith(line)
    assert "```diff\n" in (markdown := run_symscope("resolve", "--format", "markdown", stdin=log).stdout)
    assert line in markdown
    assert as_json("resolve", stdin=log)["fix"]["patch"] == project.report.fix.patch
    assert as_json("resolve", "--no-discover", stdin=log)["fix"]["patch"] is None


def test_a_library_that_every_target_of_a_loop_uses_is_linked_in_the_loop():
    marked = (
        "add_library(k src/k.c)\nforeach(n one two three)\n  add_executable(${n} ${n}.c)\n"
        "[[  target_link_libraries(${n} PRIVATE k)\n]]endforeach()"
    )
    users = dict.fromkeys(["one.c", "two.c", "three.c"], '#include "src/k.h"\nint main(void) { return k_f(); }')
    check(marked, users | {"src/k.c": defines("k_f"), "src/k.h": "int k_f(void);"})


def test_a_property_that_is_set_wrongly_is_changed_where_it_stands():
    text = "add_library(k SHARED k.c)\nforeach(n k)\n  set_target_properties(${n} PROPERTIES POSITION_INDEPENDENT_CODE OFF)\nendforeach()"
    project = BrokenProject({"CMakeLists.txt": listfile(text), "k.c": "int n; int f(void) { return n; }"}).is_cured()
    assert project.added == ["  set_target_properties(${n} PROPERTIES POSITION_INDEPENDENT_CODE ON)"]


def test_cuda_gets_separable_compilation():
    tool("nvcc")
    files = {
        "CMakeLists.txt": listfile("add_executable(gpu k.cu f.cu)", "CUDA"),
        "k.cu": "__device__ int f();\n__global__ void k() { f(); }\nint main() {}",
        "f.cu": "__device__ int f() { return 1; }",
    }
    project = BrokenProject(files, f"export CUDAARCHS=80; {NINJA}").is_cured()
    assert project.added == ["set_target_properties(gpu PROPERTIES CUDA_SEPARABLE_COMPILATION ON)"]
