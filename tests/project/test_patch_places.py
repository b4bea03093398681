"""Real builds in which the patch must go to one place, or it breaks another configuration or fails a review."""

import os
from pathlib import Path

import pytest

from tests.support.projects import MESON, NINJA, USES_LIBM, USES_ZLIB, BrokenProject, listfile
from tests.support.scenario import calls, defines
from tests.support.tools import run, unavailable

pytestmark = pytest.mark.usefixtures("in_tmp_path")
APP = "add_executable(app main.c)\n"
ON = 'option(WITH_IT "" ON)\n'
STORE = {"main.c": calls("store_open"), "store.c": defines("store_open")}
STORE_USES_ZLIB = STORE | {"store.c": USES_ZLIB.replace("main", "store_open")}


def cured(text, files, languages="C", build=NINJA):
    return BrokenProject({"CMakeLists.txt": listfile(text, languages), **files}, build).is_cured()


def builds_with(*options):
    run(["cmake", "-S", ".", "-B", "other", "-G", "Ninja", *options])
    run("cmake --build other")


@pytest.mark.parametrize(
    ("kind", "first"), [("SHARED", ""), ("STATIC", "set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)\n")]
)
def test_a_library_gets_a_plain_link_to_its_own_dependency(kind, first):
    project = cured(f"{first}add_library(store {kind} store.c)\n{APP}target_link_libraries(app store)", STORE_USES_ZLIB)
    assert project.verdicts == [("missing-library", "proved")]
    assert project.added == ["find_package(ZLIB REQUIRED)", "target_link_libraries(store ZLIB::ZLIB)"]


def test_a_thin_archive_is_traced_to_its_meson_target():
    text = "project('demo', 'c')\ns = static_library('store', 'store.c')\nexecutable('app', 'main.c', link_with: s)"
    project = BrokenProject({"meson.build": text, **STORE_USES_ZLIB}, MESON).is_cured()
    assert project.added == ["s = static_library('store', 'store.c', dependencies: dependency('zlib'))"]


def test_a_find_package_under_an_option_is_not_relied_on():
    cured(f"{ON}if(WITH_IT)\n  find_package(ZLIB REQUIRED)\nendif()\n{APP}", {"main.c": USES_ZLIB})
    builds_with("-DWITH_IT=OFF")


def test_an_optional_package_is_linked_only_where_it_was_found():
    text = f"find_package(ZLIB)\n{APP}if(ZLIB_FOUND)\n  target_compile_definitions(app PRIVATE IT)\nendif()"
    cured(text, {"main.c": f"#ifdef IT\n{USES_ZLIB}\n#else\nint main(void) {{ return 0; }}\n#endif"})
    builds_with("-DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON")


def test_an_optional_target_is_linked_only_where_it_exists():
    text = (
        f"{ON}if(WITH_IT)\n  add_library(store store.c)\nendif()\n"
        f"{APP}if(WITH_IT)\n  target_compile_definitions(app PRIVATE IT)\nendif()"
    )
    cured(text, STORE | {"main.c": f"#ifdef IT\n{STORE['main.c']}\n#else\nint main(void) {{ return 0; }}\n#endif"})
    builds_with("-DWITH_IT=OFF")


PLATFORMS = {"main.c": STORE["main.c"], "store_posix.c": STORE["store.c"], "store_win32.c": STORE["store.c"]}


def test_a_platforms_source_joins_that_platforms_list():
    text = "set(S main.c)\nif(WIN32)\n  list(APPEND S store_win32.c)\nelse()\n  list(APPEND S io.c)\nendif()\n"
    project = cured(text + "add_executable(app ${S})", PLATFORMS | {"io.c": ""})
    assert project.added == ["  list(APPEND S io.c store_posix.c)"]


def test_a_platforms_source_stays_out_of_the_common_list():
    text = f"{APP}if(WIN32)\n  target_sources(app PRIVATE store_win32.c)\nendif()"
    report = BrokenProject({"CMakeLists.txt": listfile(text), **PLATFORMS}).report
    assert report.fix.patch is None
    assert "CMakeLists.txt:4 to you, since store_posix.c is for one platform" in report.notes[0]


def test_a_c_file_that_a_library_lists_is_not_compiled_twice():
    files = {
        "core/core.cpp": "",
        "store.c": STORE["store.c"],
        "app.cpp": 'extern "C" int store_open(); int main() { return store_open(); }',
    }
    text = "add_library(core core/core.cpp store.c)\nadd_executable(app app.cpp)\ntarget_link_libraries(app core)"
    assert cured(text, files, "CXX").added == ["project(demo C CXX)"]


@pytest.mark.parametrize(
    ("inner", "added"),
    [
        ("add_library(store a.c b.c)", ["add_subdirectory(store)", "target_link_libraries(app PRIVATE store)"]),
        ("target_sources(app PRIVATE a.c b.c)", ["add_subdirectory(store)"]),
    ],
)
def test_a_folder_with_its_own_listfile_is_added_whole(inner, added):
    files = {"main.c": calls("a", "b"), "store/a.c": defines("a"), "store/b.c": defines("b")}
    assert cured(APP, files | {"store/CMakeLists.txt": inner}).added == added


def test_the_programs_of_a_loop_get_libm_in_that_loop():
    text = "foreach(name a b)\n  add_executable(${name} ${name}.c)\nendforeach()"
    project = cured(text, {"a.c": USES_LIBM, "b.c": USES_LIBM}, build=f"{NINJA} -- -k0")
    assert project.added == ["  target_link_libraries(${name} PRIVATE m)"]


def test_a_wrapper_gets_the_library_beside_its_others():
    text = (
        'function(program name)\n  cmake_parse_arguments(ARG "" "" "SOURCES;DEPS" ${ARGN})\n'
        "  add_executable(${name} ${ARG_SOURCES})\n  target_link_libraries(${name} PRIVATE ${ARG_DEPS})\nendfunction()\n"
        "add_library(store store.c)\nprogram(app SOURCES main.c DEPS m)"
    )
    assert cured(text, STORE).added == ["program(app SOURCES main.c DEPS m store)"]


def test_objects_go_to_the_target_that_links():
    text = f"add_library(a OBJECT a.c)\nadd_library(store OBJECT store.c)\n{APP}target_link_libraries(app a)"
    project = cured(text, STORE | {"main.c": calls("a"), "a.c": STORE["main.c"].replace("main", "a")})
    assert project.summary == "app does not link the target store, which defines store_open"
    assert project.added == ["target_link_libraries(app a store)"]


def test_googletests_main_is_its_imported_target():
    if not os.path.isdir("/usr/include/gtest"):
        unavailable("GoogleTest is not installed")
    text = "find_package(GTest REQUIRED)\nadd_executable(app t.cpp)\ntarget_link_libraries(app GTest::gtest)"
    project = cured(text, {"t.cpp": "#include <gtest/gtest.h>\nTEST(a, b) {}"}, "CXX")
    assert sorted(project.added[0].rstrip(")").split()[1:]) == ["GTest::gtest", "GTest::gtest_main"]


def test_a_variable_that_another_configuration_sets_is_not_overwritten():
    text = "ifdef MATH\nLDLIBS += -lm\nendif\napp: main.o\n\t$(CC) -o $@ $^ $(LDLIBS)\n"
    assert BrokenProject({"Makefile": text, "main.c": USES_ZLIB}, "make").is_cured().added == ["LDLIBS += -lz"]


def test_a_library_of_another_makefile_is_kept_up_to_date():
    files = {
        "Makefile": "app: main.o\n\t$(CC) -o $@ $^\nlibs:\n\t$(MAKE) -C lib\n",
        "lib/Makefile": "libstore.a: store.o\n\t$(AR) rcs $@ $^\n",
        "lib/store.c": STORE["store.c"],
        "main.c": STORE["main.c"],
    }
    BrokenProject(files, "make").is_cured()
    Path("lib/store.c").write_text("int store_open(void) { return 7; }")
    os.utime("lib/store.o", (1, 1))
    assert run(["sh", "-c", "make && ./app"], check=False).returncode == 7


def test_a_program_runs_with_the_shared_library_that_it_gains():
    text = "all: libstore.so app\nlibstore.so: store.c\n\t$(CC) -shared -fPIC -o $@ $^\napp: main.o\n\t$(CC) -o $@ main.o\n"
    project = BrokenProject({"Makefile": text, **STORE}, "make && ./app").is_cured()
    assert "$$ORIGIN" in project.report.fix.patch


def test_a_new_compile_flag_under_make_comes_with_a_clean():
    files = STORE | {"store.c": f"#ifdef HAVE_STORE\n{STORE['store.c']}\n#endif"}
    project = BrokenProject({"Makefile": "app: main.o store.o\n\t$(CC) -o $@ $^\n", **files}, "rm -f *.o; make")
    assert [step.text.partition(",")[0] for step in project.is_cured().report.fix.beside_patch] == [
        "Clean the build after the patch"
    ]


def test_a_library_that_moves_stays_in_its_conditional():
    text = "ifndef NO_Z\nLDFLAGS += -Wl,--as-needed -lz\nendif\napp: main.o\n\t$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)\n"
    BrokenProject({"Makefile": text, "main.c": USES_ZLIB}, "make").is_cured()
    assert "\nLDLIBS += -lz\nendif\n" in Path("Makefile").read_text()
