"""A real build fails, gets a style's output pasted in, and then passes."""

import os
import sys
from pathlib import Path

import pytest

import symscope
from symscope.model import edit_kinds as e
from symscope.model.project import BuildTarget, Generator
from tests.fix.test_every_edit import report_of
from tests.support.scenario import run_all, static
from tests.support.tools import run, write

CMAKE = "cmake_minimum_required(VERSION 3.18)\nproject(p {})\n{}\n"
SOURCES = {
    "main.c": "int wob(void); int main(void) { return wob(); }",
    "wob.c": "int wob(void) { return 0; }",
    "omp.c": "#include <omp.h>\nint wob(void); int main(void) { return wob() + omp_get_thread_num(); }",
    "k.cu": "__device__ int scale(int); __global__ void k(int* p) { *p = scale(*p); } void start() { k<<<1, 1>>>(0); }",
    "scale.cu": "__device__ int scale(int x) { return 2 * x; }",
    "host.cpp": "void start(); int main() { start(); }",
}


@pytest.fixture(autouse=True)
def _sources(in_tmp_path):
    write(".", SOURCES)
    Path("lib").mkdir()


def failing(command, **options):
    done = run(command, check=False, **options)
    assert done.returncode, "the build was meant to fail"
    return done.stdout


def style_for(command, style, discover=False, **options):
    return symscope.flags(symscope.resolve_text(failing(command, **options), "lib", discover=discover), style)


def paste(file, text):
    """In place of the file's mark, or else at its end."""
    old = Path(file).read_text()
    Path(file).write_text(old.replace("# HERE", text) if "# HERE" in old else f"{old}{text}\n")


def with_library():
    run_all(static("wob", "wob.c", compiler="gcc"), "rm wob.c wob.o")


def target(name, file, kind="program", output=None):
    return BuildTarget(name, kind, os.path.abspath(file), output and os.path.abspath(output))


def test_gnu():
    with_library()
    run_all(f"gcc omp.c -o app {style_for('gcc omp.c -o app', 'gnu', discover=True)}", "./app")


def test_msvc():
    run_all("clang-cl /c /Zl /GS- main.c wob.c", "llvm-lib wob.obj /out:lib/wob.lib")
    link = "lld-link main.obj /entry:main /subsystem:console /out:app.exe"
    run(f"{link} {style_for(link, 'msvc')}")


def test_nvcc():
    command = "nvcc k.cu scale.cu host.cpp -o app"
    run(f"{command} {style_for(command, 'nvcc')}")


def test_cmake_with_openmp_in_c():
    with_library()
    write(".", {"CMakeLists.txt": CMAKE.format("C", "add_executable(app omp.c)")})
    run("cmake -B build -G Ninja")
    paste("CMakeLists.txt", style_for("ninja -C build", "cmake", discover=True))
    run_all("ninja -C build", "build/app")


def test_cmake_with_device_code_and_a_host_flag():
    targets = "add_library(gpu k.cu scale.cu)\nadd_executable(app host.cpp)\ntarget_link_libraries(app PRIVATE gpu)"
    write(".", {"CMakeLists.txt": CMAKE.format("CXX CUDA", targets).replace("(p ", "(gpu ")})
    run("cmake -B build -G Ninja")
    paste("CMakeLists.txt", style_for("ninja -C build", "cmake"))
    run("ninja -C build gpu")
    # Without this, CMake has the program device-link its libraries.
    paste("CMakeLists.txt", "set_target_properties(app PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS OFF)")
    paste("CMakeLists.txt", style_for("ninja -C build", "cmake", discover=True))
    run("ninja -C build")
    write(".", {"empty.cu": ""})
    flags = symscope.flags(report_of(e.Configure("no-rtti"), e.Configure("no-pie"), e.DeviceLink((), "")), "cmake")
    paste("CMakeLists.txt", f"target_sources(app PRIVATE empty.cu)\n{flags}")
    run("ninja -C build")


def test_make_with_a_device_link():
    write(".", {"Makefile": "app: host.o k.o scale.o\n\tg++ $^ -o $@ $(LDLIBS)\n%.o: %.cu\n\tnvcc -dc $< -o $@"})
    paste("Makefile", style_for("make", "make", discover=True))
    run("make")


def test_make():
    with_library()
    write(".", {"Makefile": "omp: omp.o"})
    paste("Makefile", style_for("make", "make", discover=True))
    run_all("make -B", "./omp")


def test_meson():
    with_library()
    write(".", {"meson.build": "project('p', 'c')\nexecutable('app', 'omp.c',\n# HERE\n)"})
    run("meson setup build")
    paste("meson.build", style_for("ninja -C build", "meson", discover=True))
    run_all("ninja -C build", "build/app")


def test_cargo():
    with_library()
    write(".", {
        "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"',
        "src/main.rs": 'extern "C" { fn wob() -> i32; }\nfn main() { std::process::exit(unsafe { wob() }) }',
    })  # fmt: skip
    write(".", {"build.rs": f"fn main() {{\n{style_for('cargo build --offline', 'cargo')}\n}}"})
    run_all("cargo build --offline", "target/debug/app")


def test_setuptools():
    with_library()
    script = "from setuptools import Extension, setup\nsetup(name='p', py_modules=[], ext_modules=[Extension('ext', ['omp.c'],\n# HERE\n)])"
    write(".", {"setup.py": script})
    build, strict = [sys.executable, "setup.py", "build_ext"], {"LDFLAGS": "-Wl,--no-undefined"}
    paste("setup.py", style_for(build, "setuptools", discover=True, env=strict))
    run(build, env=strict)


OWN_CODE = {
    "main.cpp": '#include "wire.pb.h"\nextern "C" int wob(), store();\nint main() { return wob() + store() + Wire().size(); }',
    "src/store.c": "int store(void) { return 0; }",
    "proto/wire.proto": 'syntax = "proto3";\nmessage Wire { int32 size = 1; }',
}


def edits_of_own_code(file, library):
    write(".", OWN_CODE)
    app = target("app", file)
    return [
        e.CompileSource(os.path.abspath("src/store.c"), app),
        e.LinkTarget(library.output, library=library),
        e.Generate(Generator("protoc", os.path.abspath("proto/wire.proto")), app),
        e.RelativeRunPath("../lib", app, is_installed=False),
        e.Link("libprotobuf.so"),
    ]


def assert_runs_with_its_run_path(program):
    run(program)
    assert "$ORIGIN/../lib" in run(["readelf", "-d", program]).stdout


def test_cmake_takes_the_projects_own_code():
    targets = "add_library(core wob.c)\nset_target_properties(core PROPERTIES LINKER_LANGUAGE CXX)\nadd_executable(app main.cpp)"
    include = "target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR}/proto)"
    write(".", {"CMakeLists.txt": CMAKE.format("CXX", f"{targets}\n{include}")})
    edits = edits_of_own_code("CMakeLists.txt", target("core", "CMakeLists.txt", "static", "elsewhere/libcore.a"))
    paste("CMakeLists.txt", symscope.flags(report_of(e.EnableLanguage("C"), *edits), "cmake"))
    run_all("cmake -B build -G Ninja", "ninja -C build app")
    assert_runs_with_its_run_path("build/app")


def test_meson_takes_the_projects_own_code():
    project = (
        "project('p', 'c', 'cpp')\nthe_core = static_library('core', 'wob.c')\nexecutable('app', 'main.cpp',\n# HERE\n)"
    )
    write(".", {"meson.build": project})
    edits = edits_of_own_code("meson.build", target("core", "meson.build", "static", "elsewhere/libcore.a"))
    paste("meson.build", symscope.flags(report_of(*edits), "meson"))
    run_all("meson setup build", "ninja -C build app")
    assert_runs_with_its_run_path("build/app")


def test_make_takes_the_projects_own_code():
    rules = "app: main.o\n\tg++ $^ -o $@ $(LDLIBS)\nlibcore.a: wob.o\n\tar rs $@ $^\nmain.o: proto/wire.pb.cc"
    write(".", {"Makefile": f"CPPFLAGS = -Iproto\n{rules}"})
    edits = edits_of_own_code("Makefile", target("libcore.a", "Makefile", "static", "libcore.a"))
    paste("Makefile", symscope.flags(report_of(*edits), "make"))
    run("make")
    assert_runs_with_its_run_path("./app")
