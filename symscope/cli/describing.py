"""The commands `inspect`, `exports`, `imports`, `find` and `diff`."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from symscope import api
from symscope.cli import console, options
from symscope.describe.symbol_listing import list_symbols
from symscope.model.binary import Binary
from symscope.model.errors import InputError
from symscope.model.listing import Listing
from symscope.render.json_form import changes_json, dumps, inspections_json, listings_json, matches_json
from symscope.render.lines import BLANK
from symscope.render.listing_text import file_label, inspection_lines, match_lines, symbol_rows

T = TypeVar("T")

_files = click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
_mangled = click.option("--mangled", is_flag=True, help="Show names as they are stored.")
_match = click.option("--match", metavar="PATTERN", help="Only names that hold this text or fit this glob.")


@click.command(short_help="Show what a binary is and what it was built with.")
@_files
@options.output_format()
def inspect(files: tuple[str, ...], output: str) -> int:
    """Show each file's format, architecture, symbol counts and needs, and the ABI that it was built with.

    \b
    Examples:
      symscope inspect libtorch/lib/libc10.so
      symscope inspect my_ext.pyd opencv_world.lib
    """
    inspections, status = _read_each(files, api.inspect)
    _warn_of_members([one.binary for one in inspections])
    if output == "json":
        rows = ((one, list_symbols(one.binary, one.binary.symbols)) for one in inspections)
        console.write(dumps(inspections_json(rows)))
    else:
        lines = [line for one in inspections for line in (BLANK, *inspection_lines(one, console.width()))]
        console.show(lines[1:])
    return status


@click.command(short_help="List the symbols that a file defines.")
@_files
@_mangled
@_match
@options.output_format()
def exports(files: tuple[str, ...], mangled: bool, match: str | None, output: str) -> int:
    """List the symbols that each file defines, one a line, demangled.

    \b
    Examples:
      symscope exports c10.dll
      symscope exports libtorch_cpu.so --match '*::randn*' --mangled
    """
    return _print_listings(files, lambda path: api.exports(path, match), mangled, match, output)


@click.command(short_help="List the symbols that a file needs.")
@_files
@_mangled
@_match
@options.output_format()
def imports(files: tuple[str, ...], mangled: bool, match: str | None, output: str) -> int:
    """List the symbols that each file needs from others, one a line, demangled.

    \b
    Examples:
      symscope imports app.exe
      symscope imports main.o --match c10::
    """
    return _print_listings(files, lambda path: api.imports(path, match), mangled, match, output)


@click.command(short_help="Say which libraries define a name.")
@click.argument("pattern")
@options.search_options
@options.output_format()
@options.verbose
def find(pattern: str, output: str, verbose: bool, **search: Any) -> int:
    """Say which libraries define PATTERN: a mangled or demangled name, part of one, or a glob.

    \b
    Examples:
      symscope find deflateInit_
      symscope find 'c10::Device::str() const' --libs libtorch/
      symscope find 'cublas*gemm_v2' --libs /usr/local/cuda
    """
    with console.progress_bar() as progress:
        found = api.find(pattern, progress=progress, **search)
    console.warn_of(found.warnings, found.skipped, verbose=verbose)
    if output == "json":
        console.write(dumps(matches_json(found)))
    elif found.matches:
        console.show(match_lines(found, verbose=verbose, on_a_screen=console.is_terminal()))
    else:
        console.complain("not found", f"nothing matches {pattern} in the {found.searched:,} libraries searched")
    return 0 if found.matches else 1


@click.command(short_help="Compare the exports of two builds of a library.")
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.option("--layouts", is_flag=True, help="Also compare the types of the API. Both builds need -g.")
@options.output_format()
@options.verbose
def diff(old: str, new: str, layouts: bool, output: str, verbose: bool) -> int:
    """Show what differs between two builds of a library, beginning with what breaks its users.

    Exits with 1 if NEW lacks something that OLD exports or, with --layouts, lays out a type of the API differently.

    \b
    Example:
      symscope diff torch-2.4/lib/c10.dll torch-2.5/lib/c10.dll
    """
    changes = api.diff(old, new, layouts=layouts)
    if output == "json":
        console.write(dumps(changes_json(changes)))
    else:
        # Imported here, since the listings need none of a report's layout.
        from symscope.render.diff_text import change_lines
        from symscope.render.lines import Layout

        layout = Layout(verbose or not console.is_terminal(), console.width(), console.has_colour())
        console.show(change_lines(changes, layout, verbose=verbose))
    return 1 if changes.removed or changes.changed or changes.layouts else 0


def _read_each(files: Sequence[str], read: Callable[[str], Sequence[T]]) -> tuple[list[T], int]:
    """Read every file, and give the results with an exit status. An unreadable one does not hide the others."""
    results: list[T] = []
    errors: list[InputError] = []
    for path in options.expanded(files):
        try:
            results += read(path)
        except InputError as error:
            errors.append(error)
    for problem in errors if results else errors[:-1]:
        console.complain("error", str(problem))
    if errors and not results:
        raise errors[-1]
    return results, 2 if errors else 0


def _warn_of_members(binaries: Sequence[Binary]) -> None:
    console.warn_of([f"{binary.path}: {text}" for binary in binaries for text in binary.warnings], (), verbose=True)


def _print_listings(
    files: Sequence[str], read: Callable[[str], Sequence[Listing]], mangled: bool, match: str | None, output: str
) -> int:
    listings, status = _read_each(files, read)
    binaries = [listing.binary for listing in listings]
    for binary in (binary for binary in binaries if binary.opaque):
        console.complain(
            "warning", f"{binary.path}: opaque LTO or /GL code, whose symbols only an archive's index lists"
        )
    _warn_of_members(binaries)
    for script in (binary for binary in binaries if binary.kind == "script"):
        console.complain("note", f"{script.path} is a linker script for {', '.join(d.name for d in script.needed)}")
    if output == "json":
        console.write(dumps(listings_json(listings)))
    else:
        for listing in listings:
            prefix = f"{file_label(listing.binary, binaries)}: " if len(listings) > 1 else ""
            console.write(symbol_rows(listing, mangled=mangled, prefix=prefix))
    return status or int(match is not None and not any(listing.symbols for listing in listings))
