"""Reads Cargo packages, edits their build scripts, and builds again with the real cargo."""

import os
import shutil

import pytest

from symscope.fix.patching import BuildChange, patched
from symscope.fix.writers.user_build import UserBuild
from symscope.logs import parse_log
from symscope.model.edit_kinds import CompileSource, Define, DropArgument
from symscope.model.failure import FailedLink
from symscope.model.report import Fix, LinkItem
from symscope.project.cargo_project import find
from tests.support.tools import run, write

ZLIB = Fix(libraries=(LinkItem("libz.so"),))
LINK_Z = 'println!("cargo:rustc-link-lib=z");'
EXTERN = 'extern "C" { fn zlibVersion() -> *const u8; }\n'
MAIN = EXTERN + "fn main() { assert!(!unsafe { zlibVersion() }.is_null()); }"


def manifest(name, rest=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{rest}'


def build(folder, check=True):
    if not (cargo := shutil.which("cargo")):
        pytest.skip("cargo is not installed")
    return run([cargo, "build", "-q", "--offline"], folder, check=check)


def mend(folder, start="."):
    link = parse_log(build(folder, check=False).stdout).links[0]
    project = find([os.path.normpath(folder / start)], link)
    owner = project.owner_of(link.references[0].origins[0], project.target_of(link))
    for path, data in patched([BuildChange(project, owner, ZLIB, UserBuild())]).after.items():
        with open(path, "wb") as file:
            file.write(data)
    build(folder)


def edited(folder, script, fix_for, rest=""):
    files = {"Cargo.toml": manifest("demo", rest), "src/main.rs": "", "build.rs": script}
    write(folder, files | {f"c/{name}.c": "" for name in "abc"})
    link = FailedLink("ld", name="target/debug/deps/demo-0123456789abcdef")
    project = find([str(folder)], link)
    change = BuildChange(project, target := project.target_of(link), fix_for(target), UserBuild())
    result = patched([change])
    assert patched([change, change]).after == result.after
    return result.refused[change].reason if result.refused else next(iter(result.after.values())).decode().rstrip()


def test_the_crate_that_declares_the_function_gets_a_build_script(tmp_path):
    files = {
        "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["crates/*"]',
        "crates/app/Cargo.toml": manifest("my-app", '[dependencies]\nz-sys = { path = "../z" }'),
        "crates/app/src/main.rs": "fn main() { assert!(z_sys::works()); }",
        "crates/z/Cargo.toml": manifest("z-sys"),
        "crates/z/src/lib.rs": EXTERN + "pub fn works() -> bool { !unsafe { zlibVersion() }.is_null() }",
    }
    write(tmp_path, files)
    mend(tmp_path, "crates/app")
    assert (tmp_path / "crates/z/build.rs").read_text() == f"fn main() {{\n    {LINK_Z}\n}}\n"


def test_a_program_that_does_not_use_its_packages_library_is_linked_all_the_same(tmp_path):
    script = 'fn main() -> Result<(), ()> {\n\tprintln!("cargo::rerun-if-changed=x"); // }\n\tOk(())\n}'
    write(
        tmp_path,
        {"Cargo.toml": manifest("demo", 'build = "b.rs"'), "b.rs": script, "src/lib.rs": "", "src/main.rs": MAIN},
    )
    mend(tmp_path)
    assert '// }\n\tprintln!("cargo::rustc-link-arg=-lz");\n\tOk(())' in (tmp_path / "b.rs").read_text()


@pytest.mark.parametrize(
    "expected",
    [
        "fn main() {@\n}",
        "// fn main() {\nfn main() {\n    let _ = ('}', r#\"\"}\"#); /* /* } */ } */@\n}\nfn other<'a>() {}",
        f"fn main() {{\n    if cfg!(windows) {{\n        {LINK_Z}\n    }}@\n}}",
        "fn main() -> R {\n    a();@\n    if b() { Ok(()) } else { c() }\n}",
        "fn main() -> R {\n    a();@\n    return Ok(());\n}",
    ],
)
def test_the_line_goes_after_the_last_statement_of_main(tmp_path, expected):
    assert edited(tmp_path, expected.replace("@", ""), lambda _: ZLIB) == expected.replace("@", f"\n    {LINK_Z}")


def test_an_early_library_is_moved_and_a_wrong_one_dropped(tmp_path):
    z, png = (f'    println!("cargo:rustc-link-lib=static={name}");\n' for name in ("z", "png"))
    script = f"fn main() {{\n{z}{png}}}"
    fix = Fix(libraries=(LinkItem("libpng.a"), LinkItem("libz.a")))
    assert edited(tmp_path, script, lambda _: fix) == f"fn main() {{\n{png}{z}}}"
    assert edited(tmp_path, script, lambda _: Fix(edits=(DropArgument("-lz"),))) == f"fn main() {{\n{png}}}"


@pytest.mark.parametrize(
    ("body", "added"),
    [
        ('cc::Build::new()\n        .file("c/a.c")@\n        .compile("x");', '\n        .file("c/b.c")'),
        ('cc::Build::new().files(["c/a.c"@, "c/c.c"]).compile("x");', ', "c/b.c"'),
        ('let mut b = cc::Build::new();\n    b.file("c/a.c");@\n    b.compile("x");', '\n    b.file("c/b.c");'),
    ],
)
def test_a_source_goes_beside_its_neighbours(tmp_path, body, added):
    script = f"fn main() {{\n    {body}\n}}"
    text = edited(
        tmp_path, script.replace("@", ""), lambda one: Fix(edits=(CompileSource(str(tmp_path / "c/b.c"), one),))
    )
    assert text == script.replace("@", added)


def test_a_macro_is_defined_before_the_compile(tmp_path):
    text = edited(
        tmp_path, 'fn main() { cc::Build::new().file("c/a.c").compile("x"); }', lambda _: Fix(edits=(Define("A", "1"),))
    )
    assert '.file("c/a.c").define("A", "1").compile("x")' in text


def test_what_cannot_be_written_is_refused(tmp_path):
    assert "this machine" in edited(tmp_path, "fn main() {}", lambda _: Fix(libraries=(LinkItem("libx.so", "/opt/x"),)))
    assert "off" in edited(tmp_path, "", lambda _: ZLIB, "build = false")
    assert "single" in edited(tmp_path, "#[cfg(unix)]\nfn main() {}\n#[cfg(windows)]\nfn main() {}", lambda _: ZLIB)


@pytest.mark.parametrize(
    "text", ["[[", "package = 1", '[package]\nname = "x"\nbuild = 3\n[workspace]\nmembers = [1, "/*"]']
)
def test_a_damaged_manifest_gives_no_project(tmp_path, text):
    write(tmp_path, {"Cargo.toml": text})
    assert find([str(tmp_path)], FailedLink("ld", name="demo")) is None
