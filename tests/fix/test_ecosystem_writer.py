"""The writer that fills in `build_systems.json`, on made-up fixes."""

import ast
from pathlib import Path

import pytest

from symscope.fix.compose import write_fix
from symscope.fix.plan import Plan
from symscope.fix.writers.quoting import quoted
from symscope.fix.writers.user_build import UserBuild
from symscope.knowledge.data_files import load_data
from symscope.knowledge.ecosystems import ecosystem_of
from symscope.model.edit_kinds import AddRunPath, AddSearchFolder, Configure, Define
from symscope.model.report import LinkItem
from tests.support.tools import run

SYSTEMS = sorted({row["name"] for row in load_data("build_systems") if ecosystem_of(row["name"]).places})
HOSTILE = "/a b/$(id)`id`${X}<!(id)\"';#*/\n%PATH%&|"


def fix_for(system, *libraries, edits=(), **build):
    return write_fix(edits, UserBuild(system=system, **build), lambda _: Plan(libraries))[0]


def code_of(*arguments, **options):
    return [step.code for step in fix_for(*arguments, **options).steps]


@pytest.mark.parametrize("is_cxx", [False, True])
@pytest.mark.parametrize("toolchain", ["gnu", "apple", "mingw", "msvc"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_no_part_of_a_fix_is_lost(system, toolchain, is_cxx):
    edits = [Define("MACRO", "1"), Configure("cxx-standard", "17"), AddSearchFolder("/more"), AddRunPath(("/run",))]
    libraries = [LinkItem("libone.a"), LinkItem("libtwo.a", "/dir"), LinkItem("libthree.a", "/dir", mode="whole")]
    code = " ".join(code_of(system, *libraries, edits=edits, toolchain=toolchain, is_cxx=is_cxx))
    for word in ("MACRO=1", "c++17", "/more", "one", "two", "three", "/dir"):
        assert word in code
    assert ("/run" in code) == (toolchain != "msvc")


@pytest.mark.parametrize("file", ["libQt5Widgets.so", "Qt6Widgets.lib", "Qt6Widgetsd.lib", "QtWidgets.framework"])
def test_a_qt_module(file):
    assert code_of("qmake", LinkItem(file, "/qt/lib")) == ["QT += widgets"]


def test_a_library_that_only_looks_like_qts():
    assert code_of("qmake", LinkItem("libqt5keychain.so")) == ["LIBS += -lqt5keychain"]


def test_unreal_tells_modules_files_and_system_libraries_apart():
    libraries = LinkItem("UnrealEditor-UMG.lib", "e"), LinkItem("bcrypt.lib"), LinkItem("C:\\w.lib", by_path=True)
    assert code_of("unreal", *libraries, toolchain="msvc")[0].splitlines() == [
        'PublicDependencyModuleNames.AddRange(new string[] { "UMG" });',
        'PublicSystemLibraries.AddRange(new string[] { "bcrypt.lib" });',
        'PublicAdditionalLibraries.AddRange(new string[] { "C:\\\\w.lib" });',
    ]


def test_a_framework_in_xcode():
    (step,) = fix_for("xcode", LinkItem("Security.framework"), toolchain="apple").steps
    assert step.sentence.endswith("Link Binary With Libraries, in Xcode: Security.framework")


def test_a_libtool_library():
    assert "libwob_la_LIBADD" in fix_for("autotools", LinkItem("libz.so"), output="src/libwob.la").steps[0].text


def test_a_macro_is_undefined_before_it_is_defined():
    assert code_of("qmake", edits=[Define("A", "0", replaces=True)]) == ["QMAKE_CXXFLAGS += -UA -DA=0"]


@pytest.mark.parametrize("build", [{"system": "emscripten"}, {"system": "cmake", "sdk": "emscripten"}])
def test_emscriptens_ports_replace_the_hosts_libraries(build):
    files = "libz.so", "libpng16.so", "libSDL2.so", "libembind.so", "libwob.a"
    fix = fix_for(build["system"], *map(LinkItem, files), sdk=build.get("sdk"))
    assert fix.link_args == ("-lwob", "-sUSE_ZLIB", "-sUSE_LIBPNG", "-sUSE_SDL=2", "-lembind")
    assert "-sUSE_ZLIB" in fix.steps[0].code


@pytest.mark.parametrize("syntax", ["plain", "gyp", "gyp-text"])
def test_a_file_with_no_sure_escape_gets_nothing_that_it_would_run(syntax):
    assert set(quoted([HOSTILE], syntax)[1:-1]).isdisjoint('$`<!";#*\n%&|{\\')


def test_a_string_stays_one_string():
    assert ast.literal_eval(quoted([HOSTILE], "string")) == HOSTILE.replace("\n", "_")


def test_make_hands_the_word_on_as_it_is(in_tmp_path):
    Path("Makefile").write_text(f"LIBS = {quoted([HOSTILE], 'make')}\nall:\n\t@printf %s $(LIBS)\n")
    assert run("make -s").stdout == HOSTILE.replace("\n", "_")
