"""Made-up facts about a project, for the rules that rest on one."""

import os

from symscope.model.project import BuildTarget, SourceDefinition
from symscope.model.project_facts import OwnCode, ProjectFacts, SourceCandidate
from tests.support.facts import link, symbol

ROOT = os.path.abspath("/project")
APP = BuildTarget("app", "program", os.path.join(ROOT, "CMakeLists.txt"))
CORE = BuildTarget("core", "shared", APP.file, os.path.join(ROOT, "libcore.so"))


def at(name):
    return os.path.join(ROOT, name)


def source(name, state="unbuilt", target=APP, form="plain", parameters="same", conditions=(), **fields):
    return SourceCandidate(SourceDefinition(at(name), 1, "c", form, parameters, conditions), state, target, **fields)


def own(*sources, text="store_open", definitions=(), **fields):
    return symbol(text, *definitions, own=OwnCode((APP,), sources, **fields))


def in_project(*problems, tool="ld", **fields):
    return link(*problems, tool=tool, project=ProjectFacts("cmake", ROOT, APP, **fields))
