"""A patch for a person: each file's name, and its changed lines with a little of what is around them."""

from collections.abc import Iterator

from symscope.render.lines import Line, Style, line

_STYLES: dict[str, Style] = {"+": "green", "-": "red", " ": "dim"}


def patch_lines(patch: str) -> Iterator[Line]:
    """`flags --style patch` has the form that `git apply` takes."""
    rows = [row.removesuffix("\r").replace("\ufeff", "") for row in patch.split("\n")[:-1]]
    name = ""
    for before, row, after in zip(["", *rows], rows, [*rows[1:], ""], strict=False):
        if row.startswith("+++ ") and before.startswith("--- "):
            name = row[4:].strip('"\t').removeprefix("b/")
        elif row.startswith("@@ "):
            yield line((f"{name}:{row.split()[2][1:].partition(',')[0]}", "bold"))
        elif row[:1] in _STYLES and not (row.startswith("--- ") and after.startswith("+++ ")):
            yield line((row.rstrip(), _STYLES[row[0]]))
