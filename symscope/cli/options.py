"""Options that several commands share."""

import glob
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

# A path that click completes but does not check, since the readers give better messages.
PATH = click.Path(readable=False)

verbose = click.option("-v", "--verbose", is_flag=True, help="Show everything, not just one screen.")

build_dir = click.option("--build-dir", type=PATH, help="The project's build folder, where it is not found unaided.")


def output_format(*extra: str) -> Callable[[Command], Command]:
    choice = click.Choice(["text", "json", *extra])
    return click.option(
        "--format", "output", type=choice, default="text", show_default=True, help="How to print the result."
    )


def search_options(command: Command) -> Command:
    options = [
        click.option(
            "--libs", multiple=True, type=PATH, help="A folder (searched recursively), library or wheel. Repeatable."
        ),
        click.option(
            "--python",
            type=PATH,
            help="A Python environment to search in place of the active one. Nothing in it is run.",
        ),
        click.option(
            "--no-discover",
            "discover",
            is_flag=True,
            flag_value=False,
            default=True,
            help="Search only --libs, not the toolchain's or the log's folders.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def expanded(paths: Sequence[str]) -> list[str]:
    """Expand `*.lib` on Windows, whose shells leave that to the program."""
    if os.name != "nt":
        return list(paths)
    return [found for path in paths for found in (sorted(glob.glob(path)) if "*" in path else []) or [path]]
