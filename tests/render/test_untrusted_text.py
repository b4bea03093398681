import re

import pytest

import symscope
from symscope import Action, Comparison, Finding, Fix, Report, SymbolResult
from symscope.render.lines import Layout
from symscope.render.markdown import markdown
from symscope.render.report_text import report_lines
from tests.support.cli import SAMPLES

EVIL = "x\x1b]0;title\x07\x9b31m\u202e\n``` <img src=x> @someone [a](http://e.example) `"
REPORT = Report(
    findings=(
        Finding("signature-mismatch", "proved", EVIL, (EVIL,), EVIL, (EVIL,), (Comparison(EVIL, EVIL + "y", EVIL),)),
    ),
    symbols=(SymbolResult(EVIL, EVIL, "signature-mismatch"),) * 2,
    fix=Fix((EVIL,), (EVIL,), steps=(Action("run", EVIL, "Run:"), Action("install", EVIL, EVIL))),
    notes=(EVIL,),
)


@pytest.mark.parametrize("verbose", [False, True])
def test_no_control_character_reaches_the_terminal(verbose):
    lines = [line.text for line in report_lines(REPORT, Layout(verbose))]
    assert any("title" in line for line in lines)
    assert all(line.isprintable() for line in lines)


def test_nothing_is_live_in_markdown():
    text = markdown(REPORT)
    outside_fences = re.sub(r"(?ms)^(`{3,})text\n.*?^\1$", "", text)
    outside_code = re.sub(r"`[^`]+`", "", outside_fences)
    assert "@someone" in outside_fences
    assert not any(mark in outside_code for mark in ("<img", "@", "](", "`", "\x1b"))


def test_the_difference_is_marked_without_colour():
    report = symscope.resolve(SAMPLES / "cxx11-abi" / "errors.txt", SAMPLES / "cxx11-abi" / "lib", discover=False)
    lines = [line.text for line in report_lines(report, Layout())]
    carets = next(index for index, line in enumerate(lines) if "^" in line)
    marked = "".join(char for char, mark in zip(lines[carets - 1], lines[carets], strict=False) if mark == "^")
    assert "cxx11" in marked
    assert len(marked) < 12
