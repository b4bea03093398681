"""`#if` expressions, and the text tests on headers from outside the project."""

import pytest

from symscope.model.project import Condition
from symscope.names.parsing import parse_c_name, parse_signature
from symscope.project.sources.conditions import defines_macro, holds, macros_in
from symscope.project.sources.declaring import declaring, direct_includes
from tests.support.tools import run, write

MACROS = {"ONE": "1", "SUM": "ONE + 2", "SELF": "SELF", "EMPTY": ""}
EXPRESSIONS = [
    "defined(ONE)", "defined EMPTY && !defined(NONE)", "NONE", "SELF", "SUM * 2 == 5", "0x10 == 020 && 3UL > 2",
    "ONE ? NONE : 1", "1 << 3 | 1 == 9", "-ONE < 0", "7 / 2 - 7 % 4", "!(ONE > 1) && (SUM)", "8 - 4 - 4",
]  # fmt: skip


def test_the_preprocessor_agrees():
    text = "".join(f"#if {expression}\nTrue\n#else\nFalse\n#endif\n" for expression in EXPRESSIONS)
    output = run(["gcc", "-E", "-P", *(f"-D{name}={value}" for name, value in MACROS.items()), "-"], stdin=text).stdout
    assert [str(holds(Condition(expression, 1), MACROS)) for expression in EXPRESSIONS] == output.split()


@pytest.mark.parametrize(
    "expression",
    ["F(1)", "__has_include(<a.h>)", "1 / 0", "EMPTY", "1 +", "1 << 9999", "(" * 900, "defined"],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_told(expression):
    assert holds(Condition(expression, 1), MACROS) is None


def test_one_known_side_can_decide():
    assert holds(Condition("NONE && F(1)", 1), MACROS) is False
    assert holds(Condition("F(1) || ONE", 1), MACROS) is True


def test_macros_in():
    assert macros_in(Condition("defined(A) && B > 0x1F || !A || __has_include(<c/d.h>)", 1)) == ["A", "B"]


def test_defines_macro_and_direct_includes(tmp_path):
    write(
        tmp_path,
        {
            "a.h": '#  define ON 1\n/*\n#define OFF\n#include "no.h"\n*/\n#define OFFSET\n#include <x/y.h>\n#include "z.h" // why'
        },
    )
    paths = [str(tmp_path / "gone.h"), str(tmp_path / "a.h")]
    assert defines_macro(paths, "ON")
    assert not defines_macro(paths, "OFF")
    assert direct_includes(paths[1]) == ["x/y.h", "z.h"]


def test_declaring(tmp_path):
    files = {
        "plain.h": "API int EXPORT pack OF((int));",
        "member.h": "namespace z { class Box { public: void *pack(int); }; }",
        "uses.h": "// int pack(int);\ninline int f(int pack) { int x = pack(1); unpack(2); return pack(2); }",
    }
    write(tmp_path, files)
    paths = [str(tmp_path / name) for name in files]
    assert declaring(paths, parse_c_name("pack", underscored=False)) == paths[:2]
    for text in ("z::Box::pack(int)", "vtable for z::Box", "z::Box::Box()"):
        assert declaring(paths, parse_signature(text)) == paths[1:2]
