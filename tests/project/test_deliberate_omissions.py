"""Real builds in which a patch would link, and make a wrong program or undo the maintainer's choice."""

import pytest

from tests.support.projects import MESON, NINJA, USES_LIBM, USES_ZLIB, BrokenProject, listfile
from tests.support.scenario import calls, defines

pytestmark = pytest.mark.usefixtures("in_tmp_path")
APP = "add_executable(app main.c)\n"
BOTH = "add_executable(app main.c store.c)\n"
OFF = 'option(WITH_IT "" OFF)\n'
STORE = defines("store_open")
GUARDED = f"#ifdef HAVE_STORE\n{STORE}\n#endif\n"
LINK = "app: $(OBJS)\n\t$(CC) -o $@ $(OBJS) $(LDLIBS)\n"


def unpatched(files, build=NINJA):
    project = BrokenProject({"main.c": calls("store_open"), "store.c": STORE, **files}, build)
    assert project.report.fix.patch is None
    return project


def first_step(project):
    return project.report.fix.steps[0].text


@pytest.mark.parametrize(
    ("library", "path", "code"),
    [
        ("store", "tests/fake_store.c", STORE),
        ("store_mock", "lib/store.c", STORE),
        ("mockdb", "lib/store.c", STORE),
        ("fakes", "lib/all.c", "#define F(name) int name(void) { return 0; }\nF(store_open)"),
    ],
)
def test_a_built_stand_in_is_not_linked(library, path, code):
    files = {"CMakeLists.txt": listfile(f"add_library({library} {path})\n{APP}"), "store.c": "", path: code}
    assert unpatched(files, f"{NINJA} -- -k0").verdicts == [("missing-library", "likely")]


@pytest.mark.parametrize("test", ["#ifdef UNIT_TEST", "#ifdef USE_FAKE_STORE", "#ifndef NDEBUG"])
def test_a_macro_for_tests_or_debugging_is_not_flipped(test):
    text = f"{BOTH}target_compile_definitions(app PRIVATE NDEBUG)"
    project = unpatched({"CMakeLists.txt": listfile(text), "store.c": f"{test}\n{STORE}\n#endif"})
    assert first_step(project) == "Make the #if at store.c:1 hold, or leave out the use too."


def test_an_old_copy_with_the_old_signature_is_not_added():
    files = {
        "CMakeLists.txt": listfile("add_executable(app main.cpp parser.cpp)", "CXX"),
        "main.cpp": "int parse(int); int main() { return parse(1); }",
        "parser.cpp": "int parse(int a, bool) { return a; }",
        "parser_v1.cpp": "int parse(int a) { return a; }",
    }
    assert {confidence for _, confidence in unpatched(files).verdicts} == {"likely"}


def test_a_simulated_driver_is_not_added():
    project = unpatched({"CMakeLists.txt": listfile(APP), "store.c": "", "store_sim.c": STORE})
    assert project.verdicts == [("source-not-built", "likely")]


@pytest.mark.parametrize(
    "text",
    [
        f"{BOTH}if(WITH_IT)\n  target_compile_definitions(app PRIVATE HAVE_STORE=1)\nendif()",
        f"if(WITH_IT)\n  add_definitions(-DHAVE_STORE)\nendif()\n{BOTH}",
        f"if(WITH_IT)\n  list(APPEND A HAVE_STORE)\nendif()\nset(B ${{A}})\n{BOTH}target_compile_definitions(app PRIVATE ${{B}})",
        f"{BOTH}target_compile_definitions(app PRIVATE $<$<BOOL:${{WITH_IT}}>:HAVE_STORE>)",
    ],
    ids=["target", "folder", "variables", "expression"],
)
def test_a_macro_is_left_to_its_cmake_option(text):
    project = unpatched({"CMakeLists.txt": listfile(OFF + text), "store.c": GUARDED})
    assert (
        first_step(project) == "Configure the build so that WITH_IT holds, since only then does app define HAVE_STORE."
    )


def test_a_macro_that_an_option_sets_is_not_dropped():
    text = f"{OFF}{BOTH}if(NOT WITH_IT)\n  target_compile_definitions(app PRIVATE NO_STORE)\nendif()"
    project = unpatched({"CMakeLists.txt": listfile(text), "store.c": f"#ifndef NO_STORE\n{STORE}\n#endif"})
    assert first_step(project).startswith("Configure the build so that NOT WITH_IT does not hold")


@pytest.mark.parametrize(
    ("library", "main"), [("store", calls("store_open")), ("ZLIB::ZLIB", USES_ZLIB), ("${ZLIB_LIBRARIES}", USES_ZLIB)]
)
def test_a_library_is_left_to_its_cmake_option(library, main):
    text = f"{OFF}add_library(store store.c)\n{APP}if(WITH_IT)\n  target_link_libraries(app {library})\nendif()"
    assert "so that WITH_IT holds" in first_step(unpatched({"CMakeLists.txt": listfile(text), "main.c": main}))


@pytest.mark.parametrize(("condition", "user", "keyword"), [("APPLE", "app", ""), ("WITH_IT", "other", "PRIVATE ")])
def test_another_platforms_or_targets_link_is_no_option(condition, user, keyword):
    """CMake refuses both signatures for one target, so the patch keeps to that of the other platform's call."""
    text = f"{OFF}add_library(store store.c)\n{APP}if({condition})\n  target_link_libraries({user} store)\nendif()"
    files = {"CMakeLists.txt": listfile(text), "main.c": calls("store_open"), "store.c": STORE}
    assert BrokenProject(files).is_cured().added == [f"target_link_libraries(app {keyword}store)"]


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        (
            f"{OFF}add_executable(app main.c $<$<BOOL:${{WITH_IT}}>:store.c>)",
            "the build has store.c, which defines store_open, only if WITH_IT",
        ),
        (
            "file(GLOB S *.c)\nlist(REMOVE_ITEM S ${CMAKE_CURRENT_SOURCE_DIR}/store.c)\nadd_executable(app ${S})",
            "CMakeLists.txt:4 excludes store.c, which defines store_open",
        ),
        (
            'file(GLOB S *.c)\nlist(FILTER S EXCLUDE REGEX "none|sto.*")\nadd_executable(app ${S})',
            "CMakeLists.txt:4 excludes store.c, which defines store_open",
        ),
        (
            'file(GLOB_RECURSE S *.c)\nlist(FILTER S INCLUDE REGEX "/main\\\\.c$")\nadd_executable(app ${S})',
            "CMakeLists.txt:4 excludes store.c, which defines store_open",
        ),
        (
            f"set(B two)\n{APP}if(B STREQUAL one)\nelseif(B STREQUAL two)\nelse()\ntarget_sources(app PRIVATE store.c)\nendif()",
            "the build has store.c, which defines store_open, only if NOT (B STREQUAL one) AND NOT (B STREQUAL two)",
        ),
    ],
    ids=["expression", "removed", "filtered", "not-included", "else"],
)
def test_a_source_that_cmake_leaves_out_stays_out(text, summary):
    assert unpatched({"CMakeLists.txt": listfile(text)}).summary == summary


def test_a_file_that_is_newer_than_its_glob_needs_only_a_configure():
    files = {"CMakeLists.txt": listfile("file(GLOB S *.c)\nadd_executable(app ${S})")}
    build = "mv store.c later && cmake -S . -B build -G Ninja >/dev/null && mv later store.c && cmake --build build"
    assert first_step(unpatched(files, build)).startswith("Configure again, since file(GLOB)")


@pytest.mark.parametrize(
    ("text", "files", "said"),
    [
        ("OBJS = main.o\nifeq ($(WITH_IT),1)\nOBJS += store.o\nendif\n", {}, "so that WITH_IT=1 holds"),
        ("OBJS = main.o\nifdef Z\nLDLIBS += -lz\nendif\n", {"main.c": USES_ZLIB}, "so that defined(Z) holds"),
        (
            "OBJS = main.o store.o\nifndef IT\nelse\nCFLAGS += -DHAVE_STORE\nendif\n",
            {"store.c": GUARDED},
            "only then does app define HAVE_STORE",
        ),
        (
            "S := $(filter-out store.c,$(wildcard *.c))\nOBJS = $(S:.c=.o)\n",
            {},
            "Stop excluding the file at Makefile:1",
        ),
        ("obj-y = main.o\nobj-$(CONFIG_IT) += store.o\nOBJS = $(obj-y)\n", {}, "so that CONFIG_IT=y holds"),
    ],
    ids=["source", "library", "macro", "filter-out", "computed-name"],
)
def test_a_makefiles_choice_is_named(text, files, said):
    assert said in first_step(unpatched({"Makefile": text + LINK, **files}, "make"))


@pytest.mark.parametrize(
    ("item", "keyword", "files"),
    [("'-DHAVE_STORE'", "c_args", {"store.c": GUARDED}), ("dependency('zlib')", "dependencies", {"main.c": USES_ZLIB})],
)
def test_a_meson_option_is_named(item, keyword, files):
    text = (
        f"project('demo', 'c')\nextra = []\nif get_option('werror')\n  extra += {item}\nendif\n"
        f"executable('app', 'main.c', 'store.c', {keyword}: extra)"
    )
    assert "so that get_option('werror') holds" in first_step(unpatched({"meson.build": text, **files}, MESON))


def test_a_definition_beside_another_main_is_named():
    files = {
        "CMakeLists.txt": listfile(f"{APP}add_executable(tool store.c)"),
        "store.c": STORE + "int main(void) { return 0; }",
        "store.h": "int store_open(void);",
        "main.c": '#include "store.h"\nint main(void) { return store_open(); }',
    }
    evidence = unpatched(files).report.findings[0].evidence
    assert "Your own store.h declares store_open, and store.c:1 defines it beside a main of its own." in evidence


def test_a_generated_makefile_is_passed_over_with_a_warning():
    project = unpatched({"Makefile": "# Makefile.in generated by automake 1.16\nOBJS = main.o\n" + LINK}, "make")
    assert ["Makefile: is generated" in warning for warning in project.report.warnings] == [True]


@pytest.mark.parametrize("condition", ["WITH_IT AND UNIX", "MACHINE_LEARNING"])
def test_an_option_beside_a_platforms_word_is_an_option(condition):
    text = f"{OFF}option(MACHINE_LEARNING x OFF)\n{APP}if({condition})\n  target_link_libraries(app z)\nendif()"
    assert condition in first_step(unpatched({"CMakeLists.txt": listfile(text), "main.c": USES_ZLIB}))


def test_a_meson_feature_is_named():
    text = (
        "project('demo', 'c')\nz = dependency('zlib', required: get_option('z'))\n"
        "executable('app', 'main.c', dependencies: z)"
    )
    files = {"meson.build": text, "meson_options.txt": "option('z', type: 'feature', value: 'disabled')"}
    assert "get_option('z').enabled()" in first_step(unpatched(files | {"main.c": USES_ZLIB}, MESON))


def test_a_folder_with_a_mock_is_not_added():
    files = {"store.c": "", "lib/store.c": STORE, "lib/CMakeLists.txt": "add_library(store_mock store.c)"}
    assert 'the "mock" in its name' in unpatched({"CMakeLists.txt": listfile(APP), **files}).report.notes[0]


def test_a_stale_glob_of_a_library_is_not_made_up_for_in_its_user():
    text = (
        'file(GLOB S *.c)\nlist(FILTER S EXCLUDE REGEX "/main\\\\.c$")\nadd_library(core ${S})\n'
        f"{APP}target_link_libraries(app core)"
    )
    files = {"CMakeLists.txt": listfile(text), "store.c": "", "later": STORE}
    build = "cmake -S . -B build -G Ninja >/dev/null && mv later domain.c && cmake --build build"
    assert first_step(unpatched(files, build)).startswith("Configure again")


@pytest.mark.parametrize(
    "text",
    [
        f"{APP}if(WITH_IT)\n  add_executable(check check.c net/store.c)\nendif()",
        f"{APP}if(WITH_IT)\n  target_sources(app PRIVATE store.c)\nendif()",
        "set(S main.c store.c)\nlist(REMOVE_ITEM S store.c)\nadd_executable(app ${S})",
        'set(S main.c)\nlist(FILTER S EXCLUDE REGEX "^store|^net$")\nadd_executable(app ${S})',
        "set(S main.c)\nif(WITH_IT)\n  list(REMOVE_ITEM S net/store.c)\nendif()\nadd_executable(app ${S})",
        f"add_library(store net/store.c)\n{APP}if(NOT WITH_IT)\n  target_include_directories(app PRIVATE store)\nendif()",
    ],
    ids=["other-program", "other-file", "other-removed", "never-listed", "removal-off", "no-link"],
)
def test_what_only_looks_like_a_choice_in_cmake_is_patched(text):
    files = {"CMakeLists.txt": listfile(OFF + text), "main.c": calls("store_open"), "net/store.c": STORE}
    assert BrokenProject(files).is_cured().report.findings[0].confidence == "proved"


@pytest.mark.parametrize(
    "text",
    [
        "S = main.c\nOBJS = $(patsubst %.c,%.o,$(S)) $(filter-out %.c,$(S))\n",
        "OBJS = main.o\nifdef LEAN\nOBJS := $(filter-out %/store.c,$(wildcard net/*.c))\nendif\n",
        "OBJS = main.o\nifdef GUI\nOBJS += gui/store.o\nendif\n",
    ],
    ids=["never-listed", "branch-off", "other-file"],
)
def test_what_only_looks_like_a_choice_in_make_is_patched(text):
    files = {"Makefile": text + LINK, "main.c": calls("store_open"), "net/store.c": STORE}
    assert BrokenProject(files, "make").is_cured().summary.startswith("no target compiles net/store.c")


def test_libm_is_no_other_librarys_option():
    text = f"{OFF}{APP}if(WITH_IT)\n  target_link_libraries(app png m)\nendif()"
    project = BrokenProject({"CMakeLists.txt": listfile(text), "main.c": USES_LIBM}).is_cured()
    assert project.added == ["target_link_libraries(app m)"]


def test_a_package_that_nothing_looks_for_gets_its_find_package():
    text = f"{APP}if(ZLIB_FOUND)\n  target_link_libraries(app ZLIB::ZLIB)\nendif()"
    project = BrokenProject({"CMakeLists.txt": listfile(text), "main.c": USES_ZLIB}).is_cured()
    assert project.added == ["find_package(ZLIB REQUIRED)"]
