from symscope.diagnose import own_targets as rules
from symscope.model.edit_kinds import (
    Define,
    DropArgument,
    DropCompileFlag,
    Link,
    LinkTarget,
    MakePublic,
    PreferFolders,
    RelativeRunPath,
    Undefine,
)
from symscope.model.project import Condition
from symscope.model.project_facts import MixedCopies, OwnLibrary, Switch
from tests.support.facts import NOTHING, claimed, complaint, each, has, library, link, maybe, outline, symbol
from tests.support.own_code import APP, CORE, ROOT, at, in_project, own, source

LINK_CORE = LinkTarget(CORE.output, by_path=True, library=CORE)
IF = Condition("defined(WITH_STORE)", 3)
OLD, NEW = library("/usr/lib/libfmt.so", "linked"), library("/opt/lib/libfmt.so", "nearby")
NOT_FOUND = complaint("dependency-not-found", "libcore.so")


def under(switch):
    return in_project(own(source("store.c", "linked", conditions=(IF,), off=switch, is_surely_on=False)))


def mixed(matching):
    return link(
        symbol("fmt::v12::print()", mixed_copies=MixedCopies("/opt/include/fmt", OLD, matching)),
        command="g++ a.o -lfmt",
    )


CASES = {
    "a sibling has it": (rules.unlinked_target, in_project(own(source("a.c", "unlinked", CORE), library=CORE)), claimed("recorded proved", LINK_CORE)),
    "a mock has it": (
        rules.unlinked_target,
        in_project(own(source("mock.c", "unlinked", CORE, oddity="mock"), library=CORE)),
        claimed("recorded likely", maybe(LINK_CORE)),
    ),
    "no sibling has it": (rules.unlinked_target, in_project(own(source("a.c"))), NOTHING),
    "a header passes it on": (
        rules.private_dependency,
        in_project(own(definitions=[has("libz.so")], passed_on=(CORE, at("core.h")))),
        claimed("recorded proved", MakePublic(CORE, Link("libz.so", ("store_open",), is_at_hand=True))),
    ),
    "the program uses it by itself": (rules.private_dependency, in_project(own(definitions=[has("libz.so")])), NOTHING),
    "a macro is lacking": (rules.definition_switched_off, under(Switch(IF, "WITH_STORE")), claimed("recorded proved", Define("WITH_STORE"))),
    "a macro is in the way": (
        rules.definition_switched_off,
        under(Switch(IF, "NO_STORE", "-DNO_STORE")),
        claimed("recorded proved", DropCompileFlag("-DNO_STORE", Undefine("NO_STORE"))),
    ),
    "the condition cannot be decided": (rules.definition_switched_off, under(None), claimed("pattern likely", "edit-source")),
    "there is no condition": (rules.definition_switched_off, in_project(own(source("store.c", "linked"))), NOTHING),
    "a template in a source": (
        rules.definition_stays_in_its_file,
        in_project(own(source("box.cpp", "linked", form="template"))),
        claimed("recorded proved", "edit-source", maybe("edit-source")),
    ),
    "an inline function in a source": (
        rules.definition_stays_in_its_file,
        in_project(own(source("box.cpp", "linked", form="inline"))),
        claimed("pattern likely", "edit-source"),
    ),
    "a plain function": (rules.definition_stays_in_its_file, in_project(own(source("box.cpp"))), NOTHING),
    "the headers' own library is there": (
        rules.headers_of_another_copy,
        mixed(NEW),
        claimed("recorded proved", DropArgument("-lfmt"), Link(NEW.path, by_path=True), maybe("edit-build")),
    ),
    "only the headers are there": (rules.headers_of_another_copy, mixed(None), claimed("recorded proved", maybe("edit-build"), maybe("edit-build"))),
    "one copy": (rules.headers_of_another_copy, link(symbol("fmt::v12::print()")), NOTHING),
    "the project's library is out of reach": (
        rules.own_library_out_of_reach,
        in_project(NOT_FOUND, tool="ld.so", own_libraries={NOT_FOUND[0]: OwnLibrary(CORE.output, APP, "../lib", True)}),
        claimed("recorded proved", RelativeRunPath("../lib", APP), maybe(PreferFolders((ROOT,)))),
    ),
    "another's library is": (rules.own_library_out_of_reach, in_project(NOT_FOUND, tool="ld.so"), NOTHING),
}  # fmt: skip


@each(CASES)
def test_rules(rule, facts, expected):
    assert outline(rule, facts) == expected
