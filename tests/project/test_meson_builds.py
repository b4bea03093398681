"""Real Meson builds: each fails, is patched, and builds again."""

import pytest

from symscope.logs import parse_log
from symscope.model import edit_kinds as kinds
from symscope.model.report import LinkItem
from symscope.project.meson_project import find
from tests.support.patches import patch
from tests.support.tools import run, write

ENV = {"CC": "gcc", "CXX": "g++"}


def broken(folder, files, build="build"):
    write(folder, files)
    run(["meson", "setup", build], cwd=folder, env=ENV)
    log = run(["ninja", "-C", build], cwd=folder, check=False).stdout
    link = parse_log(log).links[0]
    return find([str(folder)], link), link


@pytest.fixture
def tree():
    return {
        "meson.build": "project('demo', 'c')\nsubdir('core')\nsubdir('cli')\n# Helpers.\nsubdir('util')",
        "core/meson.build": "s = ['core.c']\nif get_option('werror')\n  s += 'strict.c'\nendif\ncore = library('demo', s)",
        "core/core.c": "int core(void) { return 0; }",
        "util/meson.build": "static_library('util', 'util.c')",
        "util/util.c": "int util(void) { return 0; }",
        "cli/meson.build": "src = files(\n  'src/main.c',  # first\n)\nexecutable('app', src,\n  link_with : core,\n  c_args : ['-DA=1'],\n)",
        "cli/src/own.h": "int core(void), util(void), extra(void);",
        "cli/src/main.c": '#include "own.h"\n#include <math.h>\n#include <sqlite3.h>\n'
        "int main(int n, char **v) { return core() + util() + extra() + !sqlite3_libversion() + (cos(n) > 1); }",
        "cli/src/extra.cpp": '#if A == 2\nextern "C" int extra(void) { return 0; }\n#endif',
    }


def test_a_project_is_read_and_mended(tmp_path, tree):
    project, link = broken(tmp_path, tree, "out/debug")
    app, main = project.target_of(link), str(tmp_path / "cli/src/main.c")
    assert (app.name, app.kind, app.sources, app.links) == ("app", "program", (main,), ("demo",))
    assert (project.root, project.build_folder) == (str(tmp_path), str(tmp_path / "out/debug"))
    assert project.source_of(link.references[0].origins[0], app) == main
    assert project.link_command(app).inputs == link.command.inputs
    assert "A=1" in project.compile_command(app, str(tmp_path / "cli/new.c")).defines
    assert str(tmp_path / "cli/src/own.h") in project.headers_of(app, main)
    assert (
        project.listing_of(str(tmp_path / "core/strict.c"), project.named("demo")).condition == "get_option('werror')"
    )

    util = project.named("util")
    edits = [
        kinds.CompileSource(str(tmp_path / "cli/src/extra.cpp"), app),
        kinds.LinkTarget(util.output, library=util),
    ]
    patch(
        project,
        "app",
        *edits,
        libraries=[LinkItem("libutil.a", str(tmp_path / "out/debug/util")), "libsqlite3.so", "libm.so"],
    )
    assert (tmp_path / "meson.build").read_text() == (
        "project('demo', 'c', 'cpp')\nsubdir('core')\n# Helpers.\nsubdir('util')\nsubdir('cli')\n"
    )
    assert (tmp_path / "util/meson.build").read_text() == "util_lib = static_library('util', 'util.c')\n"
    assert (tmp_path / "cli/meson.build").read_text() == (
        "src = files(\n  'src/main.c',  # first\n  'src/extra.cpp',\n)\n"
        "executable('app', src,\n  link_with : [core, util_lib],\n  c_args : ['-DA=1'],\n"
        "  dependencies : [dependency('sqlite3'), meson.get_compiler('c').find_library('m', required : false)],\n)\n"
    )

    link = parse_log(run("ninja -C out/debug", cwd=tmp_path, check=False).stdout).links[0]
    assert [reference.name for reference in link.references] == ["extra"]
    patch(find([str(tmp_path)], link), "app", kinds.Define("A", "2", replaces=True))
    run("ninja -C out/debug", cwd=tmp_path)
    run([tmp_path / "out/debug/cli/app"])


def test_a_library_gets_pic_and_an_installed_program_its_run_path(tmp_path):
    files = {
        "meson.build": "project('demo', 'c', default_options: ['libdir=lib'])\n"
        "low = static_library('low', 'low.c', pic: false)\n"
        "core = shared_library('core', 'core.c', link_with: low, install: true, version: '1.2.3')\n"
        "executable('app', 'main.c', link_with: core, install: true)",
        "low.c": "int count; int low(void) { return count; }",
        "core.c": "int low(void); int core(void) { return low(); }",
        "main.c": "#include <omp.h>\nint core(void); int main(void) { return core() + omp_get_thread_num(); }",
    }
    # Meson itself refuses to link `low` into a shared library, so the first build has it position independent.
    project, _ = broken(tmp_path, {**files, "meson.build": files["meson.build"].replace(", pic: false", "")})
    write(tmp_path, files)
    patch(project, "core", kinds.RebuildWith("liblow.a", kinds.Configure("pic"), is_own=True))
    patch(project, "app", kinds.Configure("openmp"), kinds.Configure("openmp-runtime"))
    install = ["meson", "install", "-C", "build", "--destdir", tmp_path / "stage"]
    run(install, cwd=tmp_path)

    program = tmp_path / "stage/usr/local/bin/app"
    link = parse_log(run([program], check=False).stdout).links[0]
    project = find([str(tmp_path)], link)
    app = project.target_of(link)
    assert (app.name, app.links) == ("app", ("core",))
    assert str(program) in project.installed_files()
    patch(project, "app", kinds.RelativeRunPath("../lib", app))
    run(install, cwd=tmp_path)
    run([program])
    assert "install_rpath: '$ORIGIN/../lib'" in (tmp_path / "meson.build").read_text()


@pytest.mark.parametrize("records", ["", "[1]", '[{"type": "executable"}]', "[" * 100_000], ids=range(4))
def test_damaged_records_give_no_project(tmp_path, records):
    info = f'{{"directories": {{"source": "{tmp_path.as_posix()}", "build": "{tmp_path.as_posix()}"}}}}'
    write(tmp_path, {"meson-info/meson-info.json": info, "meson-info/intro-targets.json": records})
    link = parse_log("main.c:(.text+0x5): undefined reference to `f'").links[0]
    assert find([str(tmp_path)], link) is None
