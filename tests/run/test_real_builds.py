"""`run --fix` on real broken builds, with the real readers and editors."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.cli import symscope
from tests.support.projects import NINJA, listfile
from tests.support.scenario import calls, defines
from tests.support.tools import tool, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")
ZLIB_STORE = "#include <zlib.h>\nint store_open(void) { return !zlibVersion(); }"


def fixed(files, command):
    tool("cmake")
    write(".", files)
    return json.loads(symscope("run", "--fix", "--format", "json", "--", "sh", "-c", command).stdout)


def test_it_goes_on_through_layers_and_shows_each_finding():
    tool("cmake")
    write(
        ".",
        {
            "CMakeLists.txt": listfile("add_executable(app main.c)"),
            "main.c": calls("store_open"),
            "store.c": ZLIB_STORE,
        },
    )
    done = symscope("run", "--fix", "--", "sh", "-c", NINJA)
    assert done.returncode == 0
    assert (
        "source-not-built (proved): no target compiles store.c, which defines store_open\nmissing-library (proved)"
        in done.stdout
    )
    assert done.stdout.endswith("Changed 1 file, and the build now passes.\n")
    assert (
        Path("CMakeLists.txt")
        .read_text()
        .endswith(
            "find_package(ZLIB REQUIRED)\nadd_executable(app main.c store.c)\ntarget_link_libraries(app PRIVATE ZLIB::ZLIB)\n"
        )
    )


def test_the_consumer_is_tried_when_the_library_cannot_take_the_change():
    text = (
        "add_library(net net.c)\ninstall(TARGETS net EXPORT e)\ninstall(EXPORT e DESTINATION lib)\n"
        "add_library(log log.c)\nadd_executable(app main.c)\ntarget_link_libraries(app PRIVATE net)"
    )
    files = {
        "net.c": "int log_f(void); int net_f(void) { return log_f(); }",
        "log.c": defines("log_f"),
        "main.c": calls("net_f"),
    }
    result = fixed(files | {"CMakeLists.txt": listfile(text)}, NINJA)
    assert result["run"] == {"status": 0, "rounds": 3, "verified": True, "changed": ["CMakeLists.txt"]}
    assert Path("CMakeLists.txt").read_text() == listfile(text[:-1] + " log)\n")


def test_a_librarys_namesake_is_not_tried_when_the_projects_own_file_does_not_compile():
    files = {"CMakeLists.txt": listfile("add_executable(app main.c)"), "main.c": calls("gzclose")}
    result = fixed(files | {"gz.c": "int gzclose(void) { return undeclared; }"}, NINJA)
    assert result["run"] == {"status": 1, "rounds": 2, "verified": False, "changed": []}
    assert Path("CMakeLists.txt").read_text() == files["CMakeLists.txt"] + "\n"


def test_make_compiles_again_after_a_flag_changes():
    files = {"Makefile": "CFLAGS = -O0\napp: main.o tls.o\n\t$(CC) -o $@ $^", "main.c": calls("tls_f")}
    result = fixed(files | {"tls.c": f"int x;\n#ifdef WITH_TLS\n{defines('tls_f')}\n#endif"}, "make")
    assert result["run"]["verified"]
    assert "-DWITH_TLS" in Path("Makefile").read_text()


def test_make_links_archives_that_need_one_another():
    files = {
        "Makefile": "app: main.o liba.a libb.a\n\t$(CC) -o $@ $^\nliba.a: a1.o a2.o\n\tar rcs $@ $^\nlibb.a: b.o\n\tar rcs $@ $^",
        "main.c": calls("a1"),
        "a1.c": "int b(void); int a1(void) { return b(); }",
        "b.c": "int a2(void); int b(void) { return a2(); }",
        "a2.c": defines("a2"),
    }
    assert fixed(files, "make")["run"]["verified"]


def test_setuptools_links_again_without_force():
    module = (
        '#include <Python.h>\nint store_open(void);\nstatic struct PyModuleDef m = {PyModuleDef_HEAD_INIT, "ext"};\n'
        "PyMODINIT_FUNC PyInit_ext(void) { store_open(); return PyModule_Create(&m); }"
    )
    setup = "from setuptools import Extension, setup\nsetup(name='e', ext_modules=[Extension('ext', ['ext.c'])])"
    command = f"{sys.executable} setup.py -q build_ext --inplace && {sys.executable} -c 'import sys; sys.tracebacklimit = 0; import ext'"
    assert fixed({"setup.py": setup, "ext.c": module, "store.c": ZLIB_STORE}, command)["run"]["verified"]
    assert "['ext.c', 'store.c'], libraries=['z']" in Path("setup.py").read_text()
