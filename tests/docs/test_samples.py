import re
import shutil
from pathlib import Path

import pytest

import symscope
from tests.docs.manual import ROOT, python, text_of
from tests.support.cli import symscope as run_symscope
from tests.support.tools import run, tool

SAMPLES = ROOT / "samples"
ANSWERS = {
    "windows": ("missing-library", {"mixer.lib", "codec.lib"}),
    "linux": ("missing-library", {"libmixer.so", "libcodec.a"}),
    "cxx11-abi": ("cxx11-abi", set()),
}


def resolved(folder):
    return symscope.resolve(folder / "errors.txt", folder / "lib", discover=False)


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    for name in ("g++", "ar", "clang-cl", "lld-link", "llvm-lib"):
        tool(name)
    folder = tmp_path_factory.mktemp("samples")
    python([SAMPLES / "rebuild.py", folder], ROOT)
    return folder


@pytest.mark.parametrize("name", ANSWERS)
def test_sample_is_solved(name):
    report = resolved(SAMPLES / name)
    cause, providers = ANSWERS[name]
    assert [(finding.cause, finding.confidence) for finding in report.findings] == [(cause, "proved")]
    assert {Path(symbol.provider).name for symbol in report.symbols if symbol.provider} == providers


@pytest.mark.parametrize("name", ANSWERS)
def test_fix_cures_the_rebuilt_sample(name, rebuilt):
    folder = rebuilt / name
    report = resolved(folder)
    assert {s.name for s in report.symbols} == {s.name for s in resolved(SAMPLES / name).symbols}
    shutil.copytree(SAMPLES / "src", folder, dirs_exist_ok=True)
    compile_command, link_command = (line.split() for line in text_of(folder / "errors.txt").splitlines()[:2])
    run([*compile_command, *report.fix.compile_args], folder)
    linked = run([*link_command, *report.fix.link_args], folder, check=False)
    assert linked.returncode == 0, linked.stdout


def test_samples_are_plain_files_that_name_no_build_folder():
    files = [*SAMPLES.glob("*/errors.txt"), *SAMPLES.glob("*/lib/*")]
    assert len(files) > len(ANSWERS)
    assert [f for f in files if f.is_symlink() or re.search(rb"/(?:tmp|home|root|build)/", f.read_bytes())] == []


def test_the_readme_shows_what_run_fix_prints_for_the_cmake_sample(tmp_path):
    shutil.copytree(SAMPLES / "cmake", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))
    run("cmake -B build", tmp_path)
    shown = text_of(ROOT / "README.md").partition("...the build's own output...\n")[2].partition("```")[0]
    done = run_symscope("run", "--fix", "--", "cmake", "--build", "build", cwd=tmp_path)
    assert (done.returncode, "source-not-built" in shown) == (0, True)
    assert done.stdout.endswith(shown)
