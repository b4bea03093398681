"""Reading and editing setup.py, with real builds where torch is not needed."""

import sys

import pytest

from symscope.logs import parse_log
from symscope.model import edit_kinds as kinds
from symscope.model.failure import FailedLink
from symscope.model.report import LinkItem
from symscope.project.setuptools_project import find
from tests.support.patches import patch, refusal
from tests.support.tools import run, tool, write

HEAD = "from torch.utils.cpp_extension import CppExtension\n"
MODULE = """#include <Python.h>
#include <zlib.h>
int helper(void), shipped(void);
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) { return zlibVersion() && helper() && shipped() ? PyModule_Create(&module) : NULL; }"""
SETUP = """import os
from setuptools import Extension as Ext, setup

setup(description="naïve", name="pkg", ext_modules=[Ext("pkg.fast", [os.path.join("src", "fast.c")])])"""


def read(folder, text, name="pkg/fast.abi3.so", files=None):
    write(folder, {"setup.py": text, **(files or {})})
    return find([str(folder)], FailedLink("ld.so", name=name))


def test_an_extension_that_fails_to_load_is_mended(tmp_path):
    tool("gcc")
    files = {
        "src/fast.c": MODULE,
        "src/helper.c": "#ifdef ON\nint helper(void) { return 1; }\n#endif",
        "setup.py": SETUP,
    }
    write(tmp_path, {**files, "pkg/__init__.py": "", "shipped.c": "int shipped(void) { return 1; }"})
    run("gcc -shared -fPIC shipped.c -o pkg/libshipped.so", cwd=tmp_path)
    build, load = [sys.executable, "setup.py", "-q", "build_ext", "-if"], [sys.executable, "-c", "import pkg.fast"]
    run(build, cwd=tmp_path)
    link = parse_log(run(load, cwd=tmp_path, check=False).stdout).links[0]
    project = find([str(tmp_path)], link)
    target = project.target_of(link)
    assert (target.output, target.sources, project.doubt) == (link.name, (str(tmp_path / "src/fast.c"),), None)
    assert project.owner_of(link.name, target) is target

    edits = (
        kinds.CompileSource(str(tmp_path / "src/helper.c"), target),
        kinds.Define("ON"),
        kinds.RelativeRunPath(".", target),
    )
    patch(project, "pkg.fast", *edits, libraries=[LinkItem("libshipped.so", str(tmp_path / "pkg")), "libz.so"])
    run(build, cwd=tmp_path)
    run(load, cwd=tmp_path)
    assert (
        (tmp_path / "setup.py")
        .read_text(encoding="utf-8")
        .endswith(
            'os.path.join("src", "helper.c")], define_macros=[("ON", None)], runtime_library_dirs=["$ORIGIN"], '
            'library_dirs=["pkg"], libraries=["shipped", "z"])])\n'
        )
    )


@pytest.mark.parametrize(
    "text",
    [
        "s = ['src/a.c']\ns += ['src/b.c']\nExtension('pkg.fast', s)",
        "s = []\ns.append('src/a.c')\ns.extend(['src/b.c'])\nsetuptools.Extension(name='pkg.fast', sources=s)",
        "Extension('pkg.fast', sorted(glob.glob('src/*.c')))",
        "Pybind11Extension('pkg.fast', glob('**/*.c', recursive=True))",
        "here = Path(__file__).parent.resolve()\nExtension('pkg.fast', [str(p) for p in (here / 'src').glob('*.c')])",
        "top = os.path.dirname(os.path.abspath(__file__))\nExtension('pkg.fast', [os.path.join(top, 'src', n) for n in ('a.c', 'b.c')])",
        "N = 'pkg'\ndef f():\n    kind = CppExtension\n    if x:\n        kind = CUDAExtension\n    return kind(f'{N}.fast', ['src/a.c'] + ['src/' + 'b.c'])",
        "k = dict(sources=['src/a.c', 'src/b.c'])\nsetup(ext_package='pkg', ext_modules=[Extension('fast', **k)])",
    ],
)
def test_sources_are_worked_out(tmp_path, text):
    project = read(tmp_path, text, files={"src/a.c": "", "src/b.c": ""})
    assert project.named("pkg.fast").sources == (str(tmp_path / "src/a.c"), str(tmp_path / "src/b.c"))
    assert project.doubt is None


@pytest.mark.parametrize(
    "text", ["s = find_sources()", "s = ['a.c']\ns.remove('a.c')", "s = ['a.c']\nif x:\n    s += ['b.c']", "s = s + s"]
)
def test_computed_sources_are_in_doubt(tmp_path, text):
    assert read(tmp_path, text + "\nExtension('pkg.fast', s)").doubt


@pytest.mark.parametrize(
    ("name", "is_ours"),
    [
        ("build\\lib.win-amd64-cpython-311\\_C.cp311-win_amd64.pyd", True),
        ("/env/site-packages/_C.cpython-311-x86_64-linux-gnu.so", True),
        ("/env/site-packages/torch/_C.cpython-311-x86_64-linux-gnu.so", False),
        ("bin/_C", False),
    ],
)
def test_the_module_is_known_wherever_it_lies(tmp_path, name, is_ours):
    assert (read(tmp_path, "Extension('_C', ['a.c'])", name) is not None) == is_ours


def test_pyproject_is_read_but_not_edited(tmp_path):
    table = '[[tool.setuptools.ext-modules]]\nname = "pkg.fast"\nsources = ["a.c"]\ndefine-macros = [["A", "1"]]'
    project = read(tmp_path, "", files={"pyproject.toml": table})
    assert project.compile_command(project.named("pkg.fast")).defines == ("A=1",)
    assert refusal(project, "pkg.fast", libraries=["libz.so"]).path == str(tmp_path / "pyproject.toml")


@pytest.mark.parametrize("text", ["Extension(", "\0", "x = " + "(" * 5000, "x = 1" + "+1" * 50_000], ids=range(4))
def test_a_damaged_script_gives_no_project(tmp_path, text):
    assert read(tmp_path, text) is None


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("Extension('pkg.fast', [], libraries=['crypto', 'ssl'])", ["libssl.a", "libcrypto.a"], "Extension('pkg.fast', [], libraries=['ssl', 'crypto'])"),
        ("Extension(\n    'pkg.fast',\n    s,  # all\n)", ["libit's.so"], "Extension(\n    'pkg.fast',\n    s,  # all\n    libraries=['it\\'s'],\n)"),
        ("l = ['m']\nExtension('pkg.fast', [], libraries=l)", ["libz.so"], "l = ['m', 'z']\nExtension('pkg.fast', [], libraries=l)"),
        ("l = ['m']\nf(l)\nExtension('pkg.fast', [], libraries=l)", ["libz.so"], "l = ['m']\nf(l)\nExtension('pkg.fast', [], libraries=[*l, 'z'])"),
        ("k = {}\nk['a'] = 1\nExtension('pkg.fast', sources = [], **k)", ["libz.so"], "k = {}\nk['a'] = 1\nExtension('pkg.fast', sources = [], **k, libraries = ['z'])"),
        ("Extension('pkg.fast', [], libraries=['x'])", kinds.DropArgument("-lx"), "Extension('pkg.fast', [])"),
        ("Extension('pkg.fast', [], define_macros=[('A', '1')])", kinds.Define("A", "0", True), "Extension('pkg.fast', [], define_macros=[('A', '0')])"),
        (
            "CUDAExtension('pkg.fast', [], extra_compile_args=['-O2'])", kinds.Configure("openmp"),
            "CUDAExtension('pkg.fast', [], extra_compile_args={'cxx': ['-O2', '-fopenmp'], 'nvcc': ['-O2']})",
        ),
        (
            "CUDAExtension('pkg.fast', [], extra_compile_args={'cxx': []})", kinds.Configure("relocatable-device-code"),
            "CUDAExtension('pkg.fast', [], extra_compile_args={'cxx': [], 'nvcc': ['-rdc=true']}, dlink=True)",
        ),
    ],
)  # fmt: skip
def test_keywords_are_changed(tmp_path, before, change, after):
    edits, libraries = ((), change) if isinstance(change, list) else ((change,), ())
    patch(read(tmp_path, before), "pkg.fast", *edits, libraries=libraries)
    assert (tmp_path / "setup.py").read_text() == after + "\n"


def test_a_cuda_source_makes_a_cuda_extension(tmp_path):
    project = read(tmp_path, HEAD + "CppExtension('pkg.fast', ['a.cpp', 'z.cpp'])")
    patch(project, "pkg.fast", kinds.CompileSource(str(tmp_path / "k.cu"), project.targets[0]))
    assert (tmp_path / "setup.py").read_text() == (
        HEAD.replace("Cpp", "CUDA") + "CUDAExtension('pkg.fast', ['a.cpp', 'k.cu', 'z.cpp'])\n"
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Extension('pkg.fast', [], **pkgconfig('x'))", "computed"),
        ("k = {}; k['libraries'] = f(); Extension('pkg.fast', [], **k)", "computed"),
        ("Extension('pkg.fast', [])\nExtension('pkg.fast', [])", "2 calls"),
        ("Extension('pkg.fast', [], libraries=[('m')])", "brackets of its own"),
    ],
)
def test_what_is_too_dynamic_is_refused(tmp_path, text, reason):
    error = refusal(read(tmp_path, text), "pkg.fast", libraries=["libz.so"])
    assert (error.line, reason in error.reason) == (1, True)
