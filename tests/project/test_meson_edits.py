"""The text that the Meson editor writes, for made-up targets."""

import pytest

from symscope.model import edit_kinds as kinds
from symscope.model.project import BuildTarget
from symscope.model.report import LinkItem
from symscope.project.base import Project
from tests.support.patches import patch, refusal
from tests.support.tools import write

HEAD = "project('demo', 'c')\n"


@pytest.fixture
def made(tmp_path):
    def make(text, sources=("main.c",), files=None, folder="."):
        write(tmp_path, {"meson.build": HEAD + text, **(files or {})})
        file = str(tmp_path / folder / "meson.build")
        app = BuildTarget("app", "program", file, None, tuple(str(tmp_path / name) for name in sources))
        core = BuildTarget("core", "static", str(tmp_path / "meson.build"), None, (str(tmp_path / "core.c"),))
        project = Project(str(tmp_path), str(tmp_path / "build"), [app, core])
        project.system = "meson"
        return project

    return make


def body(folder):
    return (folder / "meson.build").read_text().removeprefix(HEAD).rstrip("\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("executable('app', 'main.c', install: true)", "executable('app', 'main.c', 'new.c', install: true)"),
        ("executable('app', ['a.c','main.c','z.c'])", "executable('app', ['a.c','main.c','new.c','z.c'])"),
        ("executable('app', sources: 'main.c')", "executable('app', sources: ['main.c', 'new.c'])"),
        ("s = ['main.c',\n     'a.c']\nexecutable('app', s)", "s = ['main.c',\n     'a.c',\n     'new.c']\nexecutable('app', s)"),
        ("s = [\n\t'main.c' # it's, first\n]\nexecutable('app', s)", "s = [\n\t'main.c', # it's, first\n\t'new.c'\n]\nexecutable('app', s)"),
        (
            "s = []\nif x\n  s += ['a.c']\nendif\ns += files('main.c')\nexecutable('a' + 'pp', s + t)",
            "s = []\nif x\n  s += ['a.c']\nendif\ns += files('main.c', 'new.c')\nexecutable('a' + 'pp', s + t)",
        ),
        ("d = '.'\nexecutable('app', d / 'main.c')", "d = '.'\nexecutable('app', d / 'main.c', d / 'new.c')"),
        ("executable('app', table['x'])", "executable('app', table['x'], 'new.c')"),
    ],
)  # fmt: skip
def test_a_source_joins_its_neighbours(made, tmp_path, before, after):
    project = made(before, ["main.c", "a.c", "z.c"])
    patch(project, "app", kinds.CompileSource(str(tmp_path / "new.c"), project.named("app")))
    assert body(tmp_path) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [("s = files('a.c')", "s = files('a.c', 'b.c')"), ("s = ['src/a.c']", "s = ['src/a.c', 'src/b.c']")],
)
def test_a_subfolders_variable_names_a_source_as_meson_reads_it(made, tmp_path, before, after):
    project = made("subdir('src')\nexecutable('app', 'main.c', s)", ["main.c", "src/a.c"], {"src/meson.build": before})
    patch(project, "app", kinds.CompileSource(str(tmp_path / "src/b.c"), project.named("app")))
    assert body(tmp_path / "src") == after


@pytest.mark.parametrize(
    ("before", "library", "after"),
    [
        ("z = dependency('zlib')\nexecutable('app')", "libz.so", "z = dependency('zlib')\nexecutable('app', dependencies: z)"),
        ("executable('app')\nz = dependency('zlib')", "libz.so", "executable('app', dependencies: dependency('zlib'))\nz = dependency('zlib')"),
        ("d = [a]\nexecutable('app', dependencies: d)", "libpthread.so", "d = [a, dependency('threads')]\nexecutable('app', dependencies: d)"),
        (
            "d = [a]\nexecutable('app', dependencies: d)\nexecutable('b', dependencies: d)", "libdl.so",
            "d = [a]\nexecutable('app', dependencies: [d, dependency('dl')])\nexecutable('b', dependencies: d)",
        ),
        (
            "cc = meson.get_compiler('c')\nexecutable('app')", "libit's.so",
            "cc = meson.get_compiler('c')\nexecutable('app', dependencies: cc.find_library('it\\'s'))",
        ),
        (
            "b = dependency('boost', modules: ['thread'])\nexecutable('app', dependencies: b)", "libboost_filesystem.so",
            "b = dependency('boost', modules: ['thread', 'filesystem'])\nexecutable('app', dependencies: b)",
        ),
        (
            "foreach t : ['app']\n  executable(t, t + '.c')\nendforeach", "libz.so",
            "foreach t : ['app']\n  executable(t, t + '.c', dependencies: dependency('zlib'))\nendforeach",
        ),
    ],
)  # fmt: skip
def test_a_library_becomes_a_dependency(made, tmp_path, before, library, after):
    patch(made(before), "app", libraries=[library])
    assert body(tmp_path) == after


WRAPPED = "core = library('core', 'core.c')\ncore_dep = declare_dependency(link_with: core)\n"


def test_a_target_is_linked_through_its_wrapper_even_if_that_came_later(made, tmp_path):
    project = made(f"executable('app', 'main.c')\n{WRAPPED}")
    patch(project, "app", kinds.LinkTarget("libcore.a", library=project.named("core")))
    assert body(tmp_path) == WRAPPED + "executable('app', 'main.c', dependencies: core_dep)"


def test_a_private_dependency_is_handed_on(made, tmp_path):
    project = made(WRAPPED + "executable('app', dependencies: core_dep)")
    patch(project, "app", kinds.MakePublic(project.named("core"), kinds.Link("libz.so")))
    assert "declare_dependency(link_with: core, dependencies: dependency('zlib'))" in body(tmp_path)


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("executable('app')", kinds.Define("A", "'"), "executable('app', c_args: ['-DA=\\''])"),
        ("executable('app', link_args: ['-lx'], a: 1)", kinds.DropArgument("-lx"), "executable('app', a: 1)"),
        ("f = ['-static', '-s']\nexecutable('app', link_args: f)", kinds.DropArgument("-static"), "f = ['-s']\nexecutable('app', link_args: f)"),
        ("add_project_arguments('-m32', language: 'c')\nexecutable('app')", kinds.DropCompileFlag("-m32", kinds.Configure("bits", "64")), "executable('app')"),
        ("executable('app')", kinds.Configure("cxx-standard", "17"), "executable('app', override_options: ['cpp_std=c++17'])"),
        ("executable('app')", kinds.Configure("relocatable-device-code"), "executable('app', cuda_args: ['-rdc=true'])"),
        ("executable('app')", kinds.SetRuntime(kinds.Runtime(False, False)), "project('demo', 'c', default_options: ['b_vscrt=static_from_buildtype'])\nexecutable('app')"),
    ],
)  # fmt: skip
def test_a_setting_is_changed(made, tmp_path, before, edit, after):
    patch(made(before), "app", edit)
    assert body(tmp_path) == after


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("if x\n  core = library('core')\nendif\nexecutable('app')", "not sure to be defined"),
        ("app = executable('app')\ncore = library('core', link_depends: app)", "not sure to be defined"),
        ("core = library('core')\ncore = library('other')\nexecutable('app')", "not sure to be defined"),
        ("core = library('core')\nif x\n  executable('app')\nelse\n  executable('app')\nendif", "several calls"),
        ("core = library('core')\nexecutable('app', kwargs: get_variable('k'))", "kwargs"),
        ("executable('app', " + "[" * 5000, "no call"),
    ],
    ids=range(6),
)
def test_what_is_too_dynamic_is_refused(made, text, reason):
    project = made(text)
    assert reason in refusal(project, "app", kinds.LinkTarget("libcore.a", library=project.named("core"))).reason


def test_a_source_under_an_option_that_is_off_is_left_with_its_line(made, tmp_path):
    project = made("s = ['main.c']\nif get_option('x')\n  s += 'new.c'\nendif\nexecutable('app', s)")
    assert refusal(project, "app", kinds.CompileSource(str(tmp_path / "new.c"), project.named("app"))).line == 4


def test_a_folder_of_this_machine_is_refused(made, tmp_path):
    item = LinkItem("libx.so", str(tmp_path.parent / "elsewhere"))
    assert "path of this machine" in refusal(made("executable('app')"), "app", libraries=[item]).reason
