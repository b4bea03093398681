"""What the project's sources and CMake's records show of real failed links."""

import os
from pathlib import Path

import pytest

import symscope
from tests.support.projects import MAKEFILES, NINJA, BrokenProject, listfile
from tests.support.scenario import calls, defines
from tests.support.tools import run, tool, write

pytestmark = pytest.mark.usefixtures("in_tmp_path")
APP = "add_executable(app main.c)\n"
PROVED_SOURCE = [("source-not-built", "proved")]
either_generator = pytest.mark.parametrize("build", [NINJA, MAKEFILES], ids=["ninja", "make"])


@either_generator
def test_a_call_a_comment_and_a_declaration_are_no_definition(build):
    files = {
        "CMakeLists.txt": listfile("add_executable(app src/main.c)"),
        "src/main.c": calls("store_open"),
        "src/a.c": "/* int store_open(void) { return 0; } */ int store_open(void); int a(void) { return store_open(); }",
        "src/b.c": "static int store_open(void) { return 1; }",
        "src/store.c": defines("store_open"),
    }
    project = BrokenProject(files, build).is_cured()
    assert project.verdicts == PROVED_SOURCE
    assert project.summary == "no target compiles src/store.c, which defines store_open"
    assert project.added == ["add_executable(app src/main.c src/store.c)"]


@either_generator
def test_a_source_joins_the_library_that_has_its_neighbours(build):
    files = {
        "CMakeLists.txt": listfile("add_subdirectory(lib)\n" + APP + "target_link_libraries(app core)"),
        "lib/CMakeLists.txt": "add_library(core a.c)",
        "lib/a.c": defines("core_a"),
        "lib/b.c": defines("core_b"),
        "main.c": calls("core_a", "core_b"),
    }
    assert BrokenProject(files, build).is_cured().added == ["add_library(core a.c b.c)"]


@either_generator
@pytest.mark.parametrize("kind", ["STATIC", "SHARED"])
def test_the_library_that_lacks_its_dependency_is_mended(build, kind):
    files = {
        "CMakeLists.txt": listfile(
            f"add_library(net {kind} net.c)\nadd_library(log {kind} EXCLUDE_FROM_ALL log.c)\n"
            + APP
            + "target_link_libraries(app PRIVATE net)"
        ),
        "net.c": "int log_line(void); int net_open(void) { return log_line(); }",
        "log.c": defines("log_line"),
        "main.c": calls("net_open"),
    }
    project = BrokenProject(files, build).is_cured()
    assert project.verdicts == [("missing-library", "proved")]
    assert project.summary == "net does not link the target log, which defines log_line"
    assert project.added == ["target_link_libraries(net PRIVATE log)"]


def test_a_wrong_order_is_a_dependency_that_the_library_lacks():
    files = {
        "CMakeLists.txt": listfile("add_library(a a.c)\nadd_library(b b.c)\n" + APP + "target_link_libraries(app b a)"),
        "a.c": "int b_f(void); int a_f(void) { return b_f(); }",
        "b.c": defines("b_f"),
        "main.c": calls("a_f"),
    }
    project = BrokenProject(files).is_cured()
    assert project.verdicts == [("library-order", "proved")]
    assert project.added == ["target_link_libraries(a b)"]


def test_an_outside_library_goes_to_the_target_that_uses_it():
    files = {
        "CMakeLists.txt": listfile("add_library(core core.c)\n" + APP + "target_link_libraries(app PRIVATE core)"),
        "core.c": "#include <zlib.h>\nint core_f(void) { return crc32(0, 0, 0); }",
        "main.c": calls("core_f"),
        "tests/fake_zlib.c": "unsigned long crc32(unsigned long a, const void *b, unsigned c) { return 0; }",
    }
    project = BrokenProject(files).is_cured()
    assert project.verdicts == [("missing-library", "proved")]
    assert project.added == ["find_package(ZLIB REQUIRED)", "target_link_libraries(core PRIVATE ZLIB::ZLIB)"]


def test_a_vendored_library_is_left_alone_and_its_consumer_is_mended():
    files = {
        "CMakeLists.txt": listfile("add_subdirectory(third_party/k)\n" + APP + "target_link_libraries(app PRIVATE k)"),
        "third_party/k/CMakeLists.txt": "add_library(k k.c)",
        "third_party/k/k.c": "#include <math.h>\nvolatile double x; int k_f(void) { return cos(x); }",
        "main.c": calls("k_f"),
    }
    project = BrokenProject(files).is_cured()
    assert project.added == ["target_link_libraries(app PRIVATE k m)"]


@pytest.mark.parametrize(
    ("links", "changed"),
    [
        ("PRIVATE ZLIB::ZLIB", "PUBLIC ZLIB::ZLIB"),
        ("PRIVATE m ${ZLIB_LIBRARIES}", "PRIVATE m PUBLIC ${ZLIB_LIBRARIES}"),
    ],
)
def test_private_becomes_public_where_a_header_needs_it(links, changed):
    files = {
        "CMakeLists.txt": listfile(
            f"find_package(ZLIB)\nadd_library(core SHARED core.c)\ntarget_link_libraries(core {links})\n"
            + APP
            + "target_link_libraries(app PRIVATE core)"
        ),
        "core.h": "#include <zlib.h>\nstatic inline int core_sum(void) { return adler32(0, 0, 0); }",
        "core.c": '#include "core.h"\nint core_f(void) { return !zlibVersion(); }',
        "main.c": '#include "core.h"\nint main(void) { return core_sum(); }',
    }
    assert BrokenProject(files).is_cured().added == [f"target_link_libraries(core {changed})"]


def test_a_program_that_uses_a_private_dependency_by_itself_links_it_by_itself():
    files = {
        "CMakeLists.txt": listfile(
            "add_library(base SHARED base.c)\nadd_library(core SHARED core.c)\n"
            "target_link_libraries(core PRIVATE base)\n" + APP + "target_link_libraries(app PRIVATE core)"
        ),
        "base.c": defines("base_f"),
        "core.c": "int base_f(void); int core_f(void) { return base_f(); }",
        "main.c": calls("core_f", "base_f"),
    }
    project = BrokenProject(files).is_cured()
    assert project.verdicts == [("missing-library", "proved")]
    assert project.added == ["target_link_libraries(app PRIVATE core base)"]


def test_a_c_file_in_a_project_with_no_c():
    files = {
        "CMakeLists.txt": listfile("add_executable(app main.cpp crc.c)", "VERSION 1.0 LANGUAGES CXX"),
        "main.cpp": 'extern "C" int crc_of(); int main() { return crc_of(); }',
        "crc.c": defines("crc_of"),
    }
    project = BrokenProject(files).is_cured()
    assert project.verdicts == PROVED_SOURCE
    assert project.added == ["project(demo VERSION 1.0 LANGUAGES C CXX)"]


def test_a_source_that_only_another_program_compiles():
    files = {
        "CMakeLists.txt": listfile("add_executable(tool tool.c shared.c)\n" + APP),
        "tool.c": calls("shared_f") + defines("only_in_tool"),
        "shared.c": defines("shared_f"),
        "main.c": calls("shared_f"),
    }
    project = BrokenProject(files).is_cured()
    assert project.summary == "only tool compiles shared.c, which defines shared_f"


def test_a_main_that_was_left_out():
    files = {"CMakeLists.txt": listfile("add_executable(app a.c)"), "a.c": defines("a_f"), "main.c": calls("a_f")}
    assert BrokenProject(files | {"examples/one.c": calls("a_f")}).is_cured().added == [
        "add_executable(app a.c main.c)"
    ]


@pytest.mark.parametrize(
    ("condition", "flags", "added"),
    [
        ("#ifdef WITH_TLS", "", ["target_compile_definitions(core PRIVATE WITH_TLS)"]),
        ("#if !defined(NO_TLS)", "target_compile_definitions(core PRIVATE A NO_TLS)\n", ["target_compile_definitions(core PRIVATE A)"]),
    ],
)  # fmt: skip
def test_a_definition_under_an_if_that_is_off(condition, flags, added):
    files = {
        "CMakeLists.txt": listfile(f"add_library(core core.c)\n{flags}{APP}target_link_libraries(app core)"),
        "core.c": f"int core_x;\n{condition}\n{defines('tls_open')}\n#endif",
        "main.c": calls("tls_open"),
    }
    project = BrokenProject(files).is_cured()
    assert project.verdicts == [("missing-definition", "proved")]
    assert "is off in core" in project.summary
    assert project.added == added


def test_another_platforms_macro_is_never_defined():
    files = {"CMakeLists.txt": listfile("add_executable(app main.c os.c)"), "main.c": calls("os_name")}
    project = BrokenProject(files | {"os.c": f"int x;\n#ifdef _WIN32\n{defines('os_name')}\n#endif"})
    assert "`#if defined(_WIN32)`" in project.summary
    assert project.report.fix.patch is None


def test_a_source_under_an_option_that_is_off_is_not_forced_in():
    text = 'option(WITH_DB "" OFF)\n' + APP + "if(WITH_DB)\n  target_sources(app PRIVATE db.c)\nendif()"
    project = BrokenProject({"CMakeLists.txt": listfile(text), "main.c": calls("db_f"), "db.c": defines("db_f")})
    assert project.summary == "the build has db.c, which defines db_f, only if WITH_DB"
    assert project.report.fix.patch is None


def test_a_template_that_is_defined_in_a_source_file():
    files = {
        "CMakeLists.txt": listfile("add_executable(app main.cpp box.cpp)", "CXX"),
        "box.h": "template <class T> struct Box { T get(); };",
        "box.cpp": '#include "box.h"\ntemplate <class T> T Box<T>::get() { return T(); }',
        "main.cpp": '#include "box.h"\nint main() { return Box<int>().get(); }',
    }
    project = BrokenProject(files)
    assert project.verdicts == [("missing-definition", "proved")]
    assert "box.cpp" in project.summary
    assert project.report.fix.patch is None


def test_the_real_file_beats_a_mock_and_another_platforms():
    files = {"CMakeLists.txt": listfile(APP), "main.c": calls("clock_now")}
    rivals = dict.fromkeys(["clock_win32.c", "clock_posix.c", "tests/clock_mock.c"], defines("clock_now"))
    project = BrokenProject(files | rivals)
    assert project.verdicts == [("source-not-built", "likely")]
    assert project.added == ["add_executable(app main.c clock_posix.c)"]


@pytest.mark.parametrize("others", [["a.c", "b.c"], ["examples/util.c"]])
def test_a_file_that_may_be_a_namesake_is_offered_and_not_patched_in(others):
    files = {"CMakeLists.txt": listfile(APP), "main.c": calls("helper")} | dict.fromkeys(others, defines("helper"))
    project = BrokenProject(files)
    assert project.verdicts == [("source-not-built", "likely")]
    assert project.report.fix.patch is None
    assert all(step.when for step in project.report.fix.steps)


def test_own_functions_that_are_named_like_a_librarys():
    files = {
        "CMakeLists.txt": listfile(APP),
        "pack.h": "int deflateEnd(void); int gzclose(void);",
        "main.c": '#include "pack.h"\nint main(void) { return deflateEnd() + gzclose(); }',
    }
    unwritten = BrokenProject(files)
    assert unwritten.verdicts == [("missing-library", "likely")]
    assert unwritten.report.fix.patch is None
    written = BrokenProject({"pack.c": defines("deflateEnd", "gzclose")}).is_cured()
    assert written.verdicts == PROVED_SOURCE
    assert all(one.cause != "missing-library" for one in written.report.alternatives)


def test_a_target_whose_definitions_a_macro_writes_is_found_by_its_output():
    files = {
        "CMakeLists.txt": listfile("add_subdirectory(gen)\n" + APP + "add_dependencies(app gen)"),
        "gen/CMakeLists.txt": "add_library(gen gen.c)",
        "gen/gen.c": "#define MAKE(n) int gen_##n(void) { return 0; }\nMAKE(one)",
        "main.c": calls("gen_one"),
    }
    assert BrokenProject(files, MAKEFILES).is_cured().added == ["target_link_libraries(app PRIVATE gen)"]


@either_generator
def test_which_headers_won(build, tmp_path):
    for prefix, release in (("new", 12), ("old", 9)):
        header = f"namespace fmt2 {{ inline namespace v{release} {{ int print(); }} }}"
        write(
            prefix,
            {"include/fmt2/core.h": header, "lib/f.cpp": "#include <fmt2/core.h>\nint fmt2::print() { return 0; }"},
        )
        run(f"g++ -shared -fPIC -I{prefix}/include {prefix}/lib/f.cpp -o {prefix}/lib/libfmt2.so")
    os.mkdir("project")
    os.chdir("project")
    text = (
        f"add_executable(app main.cpp)\ntarget_include_directories(app PRIVATE {tmp_path}/new/include)\n"
        f"target_link_libraries(app PRIVATE {tmp_path}/old/lib/libfmt2.so)"
    )
    main = "#include <fmt2/core.h>\nint main() { return fmt2::print(); }"
    project = BrokenProject({"CMakeLists.txt": listfile(text, "CXX"), "main.cpp": main}, build)
    assert project.verdicts == [("version-mismatch", "proved")]
    assert project.summary == (
        f"compiled against {tmp_path}/new/include/fmt2 (12), but linked to {tmp_path}/old/lib/libfmt2.so (9)"
    )
    assert project.report.fix.patch is None
    assert f"{tmp_path}/new/lib/libfmt2.so" in project.report.fix.link_args


def test_an_installed_program_gets_a_run_path_from_its_own_folder():
    text = "add_library(core SHARED core.c)\n" + APP + "target_link_libraries(app core)\ninstall(TARGETS app core)"
    files = {"CMakeLists.txt": listfile(text), "core.c": defines("core_f"), "main.c": calls("core_f")}
    project = BrokenProject(files, f"{NINJA} && cmake --install build --prefix inst && inst/bin/app").is_cured()
    assert project.added == ['set_target_properties(app PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")']


def test_the_build_folder_is_found_from_inside_it_or_where_it_is_named(tmp_path):
    files = {"src/CMakeLists.txt": listfile(APP), "src/main.c": calls("a_f"), "src/a.c": defines("a_f")}
    project = BrokenProject(files, "cmake -S src -B out/x -G Ninja && ninja -C out/x | grep -v Entering; exit 1")
    assert project.report.fix.patch is None
    assert "+++ b/src/CMakeLists.txt" in symscope.resolve_text(project.log, build_dir="out/x").fix.patch
    assert symscope.resolve_text(project.log, build_dir="src").warnings
    os.chdir("out/x")
    assert "+++ b/../../src/CMakeLists.txt" in symscope.resolve_text(project.log).fix.patch
    with pytest.raises(symscope.InputError, match="no such folder"):
        symscope.resolve_text(project.log, build_dir="nowhere")


def test_another_projects_log_and_a_copied_build_folder_get_no_patch(tmp_path):
    os.mkdir("one")
    os.chdir("one")
    project = BrokenProject({"CMakeLists.txt": listfile(APP), "main.c": calls("a_f"), "a.c": defines("a_f")})
    assert symscope.resolve_text(project.log.replace("main.c", "other.c")).fix.patch is None
    assert symscope.resolve_text(project.log, discover=False).fix.patch is None
    run(["cp", "-r", tmp_path / "one", tmp_path / "two"])
    os.chdir(tmp_path / "two")
    assert symscope.resolve_text(project.log).fix.patch is None


@pytest.mark.parametrize("record", ["build.ninja", ".ninja_deps", "CMakeCache.txt", "../CMakeLists.txt"])
def test_damaged_records_give_no_traceback(record):
    project = BrokenProject({"CMakeLists.txt": listfile(APP), "main.c": calls("a_f"), "a.c": defines("a_f")})
    path = Path("build", record)
    whole = path.read_bytes()
    for data in (b"", whole[: len(whole) // 2], whole[::-1], whole.replace(b":", b"$"), whole.replace(b")", b"(")):
        path.write_bytes(data)
        assert symscope.resolve_text(project.log, discover=False, build_dir="build").findings


def test_an_installed_build_of_the_project_itself_is_no_provider():
    """zlib is installed, and this project has zlib's names, one of them written by a macro."""
    files = {
        "CMakeLists.txt": listfile("add_executable(app main.c inflate.c)"),
        "main.c": calls("inflateEnd", "deflateParams"),
        "inflate.c": defines("inflateEnd", "inflateReset", "inflateSync"),
        "deflate.c": "#define FUNCTION(type, name) type name(void)\nFUNCTION(int, deflateParams) { return 0; }",
    }
    project = BrokenProject(files).is_cured()
    assert project.verdicts == [("source-not-built", "likely")]
    assert project.added == ["add_executable(app main.c inflate.c deflate.c)"]


@pytest.mark.parametrize("others", [0, 50])
def test_the_projects_own_library_does_not_shadow_its_installed_build(others):
    """Fifty are more names than the headers are searched for."""
    names = [f"helper_{number}" for number in range(others)]
    files = {
        "CMakeLists.txt": listfile(f"add_library(z SHARED inflate.c)\n{APP}target_link_libraries(app z)"),
        "main.c": calls(*names, "inflateEnd", "deflateParams"),
        "inflate.c": defines("inflateEnd", "inflateReset", "inflateSync"),
        "deflate.c": "#define FUNCTION(type, name) type name(void)\nFUNCTION(int, deflateParams) { return 0; }\n"
        + defines(*names),
    }
    assert {cause for cause, _ in BrokenProject(files).is_cured().verdicts} == {"source-not-built"}


def test_a_definition_in_an_included_file_is_its_includers():
    files = {
        "CMakeLists.txt": listfile(APP),
        "main.c": calls("a_f"),
        "a.c": '#include "a.inl"',
        "a.inl": defines("a_f"),
    }
    assert BrokenProject(files).is_cured().added == ["add_executable(app main.c a.c)"]


def test_a_source_that_a_library_includes_is_that_librarys():
    files = {
        "CMakeLists.txt": listfile("add_library(k all.c)\n" + APP),
        "all.c": '#include "a.c"',
        "a.c": defines("a_f"),
    }
    assert BrokenProject(files | {"main.c": calls("a_f")}).is_cured().added == ["target_link_libraries(app PRIVATE k)"]


def test_qts_moc_is_turned_on():
    files = {
        "CMakeLists.txt": listfile(
            "find_package(Qt5 REQUIRED COMPONENTS Core)\nadd_executable(app main.cpp)\ntarget_link_libraries(app Qt5::Core)",
            "CXX",
        ),
        "bell.h": "#include <QObject>\nclass Bell : public QObject {\n  Q_OBJECT\nsignals:\n  void rang();\n};",
        "main.cpp": '#include "bell.h"\nint main() { Bell b; emit b.rang(); }',
    }
    tool("moc")
    project = BrokenProject(files).is_cured()
    assert project.verdicts == PROVED_SOURCE
    assert project.added == ["add_executable(app main.cpp bell.h)", "set_target_properties(app PROPERTIES AUTOMOC ON)"]


@pytest.mark.parametrize(
    ("targets", "added"),
    [
        ("add_executable(app main.cpp ${HEADERS})", "add_executable(app main.cpp ${HEADERS} ${SOURCES})"),
        (
            "add_library(messages ${SOURCES})\nadd_executable(app main.cpp)\nadd_dependencies(app messages)",
            "target_link_libraries(app PRIVATE messages)",
        ),
    ],
)
def test_protocs_output_is_compiled(targets, added):
    head = (
        "find_package(Protobuf REQUIRED)\nprotobuf_generate_cpp(SOURCES HEADERS note.proto)\n"
        "include_directories(${CMAKE_CURRENT_BINARY_DIR})\nlink_libraries(protobuf::libprotobuf)\n"
    )
    files = {
        "CMakeLists.txt": listfile(head + targets, "CXX"),
        "note.proto": 'syntax = "proto3";\npackage memo;\nmessage Note { int32 id = 1; }',
        "main.cpp": '#include "note.pb.h"\nint main() { return memo::Note().id(); }',
    }
    tool("protoc")
    project = BrokenProject(files).is_cured()
    assert {confidence for _, confidence in project.verdicts} == {"proved"}
    assert project.added == [added]


def test_an_own_function_that_is_named_like_libms():
    files = {"CMakeLists.txt": listfile(APP), "main.c": calls("drem"), "remainder.c": defines("drem")}
    assert BrokenProject(files).is_cured().added == ["add_executable(app main.c remainder.c)"]
