"""What the Makefiles keep from a target on purpose: under a conditional, or with `filter-out`."""

import os
import re
from collections.abc import Iterator

from symscope.model.grouping import grouped
from symscope.model.project import Guarded
from symscope.model.reach import reached
from symscope.project.make.expansion import arguments_in
from symscope.project.make.file_lookup import path_in
from symscope.project.make.products import Product
from symscope.project.make.statements import CONDITIONALS, Assignment, Directive, MakeText, Span, Statement
from symscope.project.make.words import stem_in

# As in `obj-$(CONFIG_CACHE) += cache.o`, which adds to `obj-y`.
_BY_OPTION = re.compile(r"(?<=[-_])\$[({](\w+)[)}]$")


def guarded(product: Product) -> Iterator[Guarded]:
    conditions = {one: around for file in product.recipes.database.files for one, around in _with_conditions(file)}
    own = conditions.get(product.place.statement, ()) if product.place.end else ()
    for value in (one for one in _values_reaching(product) if "filter-out" not in one.text):
        if foreign := [one for one in conditions.get(value.statement, ()) if one not in own]:
            yield Guarded(foreign[-1], value.text)
        elif isinstance(statement := value.statement, Assignment) and (found := _BY_OPTION.search(statement.name.text)):
            yield Guarded(f"{found[1]}=y", value.text)


def exclusion_of(product: Product, source: str) -> tuple[str, int] | None:
    scope = product.recipes.database.scope
    made = {one for variable in scope.variables.values() for one in variable.assignments}
    own = {source, f"{os.path.splitext(source)[0]}.o"}
    for value in _values_reaching(product):
        if isinstance(value.statement, Assignment) and value.statement not in made:
            continue
        for call in re.compile(r"\$[({]filter-out\s+").finditer(value.file.joined, value.start, value.end):
            sides = arguments_in(value.part(call.end(), value.reference_end(call.start()) - 1), 2)
            patterns = [word.text for side in sides[:1] for word in scope.words(side)]
            listed = (word.text for side in sides[1:] for word in scope.words(side))
            names = [name for name in listed if path_in(scope.folder, name) in own]
            if any(name == pattern or stem_in(pattern, name) for name in names for pattern in patterns):
                return value.file.path, value.line
    return None


def _values_reaching(product: Product) -> list[Span]:
    """Its prerequisites, and each value, assigned or not, of the variables that those and its commands read."""
    database = product.recipes.database
    statements = (one for file in database.files for one in file.statements if isinstance(one, Assignment))
    setting = grouped(statements, lambda one: _BY_OPTION.sub("y", one.name.text))
    rules = (product.recipe.rule, *database.rules.get(product.recipe.name, []))
    written = [rule.line.prerequisites for rule in rules if rule.line.whole.file.path]
    compiles = filter(None, map(product.compile_of, list(product.sources)[:1]))
    variables = reached(
        [name for one in (product.command, *compiles) for name in one.variables] + _reads(written),
        lambda variable: _reads([one.value for one in setting.get(variable, ())]),
    )
    return written + [one.value for variable in sorted(variables) for one in setting.get(variable, ())]


def _reads(values: list[Span]) -> list[str]:
    return [name for value in values for name in re.findall(r"\$[({]([\w.-]+)[:)}]", value.text)]


def _with_conditions(file: MakeText) -> Iterator[tuple[Statement, tuple[str, ...]]]:
    around: list[str] = []
    for statement in file.statements:
        if not isinstance(statement, Directive):
            yield statement, tuple(around[-20:])
        elif statement.keyword in CONDITIONALS:
            around.append(_in_words(statement.whole.text))
        elif statement.keyword == "else" and around:
            around[-1] = _in_words(statement.argument.text) or f"not ({around[-1]})"
        elif statement.keyword == "endif":
            del around[-1:]


def _in_words(test: str) -> str:
    """`WITH_Z=1` for `ifeq ($(WITH_Z),1)`."""
    if found := re.fullmatch(r"if(n?)eq\s*\(\s*\$[({](\w+)[)}]\s*,\s*([\w.-]+)\s*\)", test):
        return f"{found[2]}{'!=' if found[1] else '='}{found[3]}"
    found = re.fullmatch(r"if(n?)def\s+(\w+)", test)
    return f"{'not ' if found[1] else ''}defined({found[2]})" if found else test
