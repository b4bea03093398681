from symscope.diagnose.causes.source_not_built import generator_not_run, suspected_source, uncompiled_source
from symscope.model.edit_kinds import CompileSource, EnableLanguage, Generate
from symscope.model.project import Generator, SourceListing
from tests.support.facts import NOTHING, claimed, each, maybe, outline
from tests.support.own_code import APP, at, in_project, own, source

ADD, ADD_OTHER = CompileSource(at("store.c"), APP), CompileSource(at("other.c"), APP)
HEADER, SOURCE = Generator("moc", at("bell.h")), Generator("moc", at("bell.cpp"))
CASES = {
    "one file has it": (uncompiled_source, in_project(own(source("store.c"))), claimed("recorded proved", ADD)),
    "the build file is partly unknown": (
        uncompiled_source,
        in_project(own(source("store.c")), doubt="Only make would show."),
        claimed("recorded likely", ADD),
    ),
    "a less likely file has it too": (
        uncompiled_source,
        in_project(own(source("store.c", rank=(0,)), source("other.c", rank=(1,)))),
        claimed("recorded likely", ADD),
    ),
    "nothing tells two files apart": (
        uncompiled_source,
        in_project(own(source("store.c"), source("other.c"))),
        claimed("recorded likely", maybe(ADD), maybe(ADD_OTHER)),
    ),
    "its parameters may differ": (
        uncompiled_source,
        in_project(own(source("store.c", parameters="unclear"))),
        claimed("recorded likely", ADD),
    ),
    "it has the other linkage": (
        uncompiled_source,
        in_project(own(source("store.c", linkage_differs=True), text="store_open(int)")),
        claimed("recorded likely", ADD, "edit-source"),
    ),
    "its language is not enabled": (
        uncompiled_source,
        in_project(own(source("store.c", listing=SourceListing(True, None, "C")))),
        claimed("recorded proved", EnableLanguage("C")),
    ),
    "an option leaves it out": (
        uncompiled_source,
        in_project(own(source("store.c", listing=SourceListing(condition="WITH_STORE")))),
        claimed("recorded proved", "edit-build", maybe(ADD)),
    ),
    "it is compiled": (uncompiled_source, in_project(own(source("store.c", "linked"))), NOTHING),
    "it is a template": (uncompiled_source, in_project(own(source("store.c", form="template"))), NOTHING),
    "a macro may write it": (suspected_source, in_project(own(suspect=(at("store.c"), APP))), claimed("shape likely", ADD)),
    "no file is suspect": (suspected_source, in_project(own()), NOTHING),
    "moc on a header": (generator_not_run, in_project(own(generator=(HEADER, APP))), claimed("recorded proved", Generate(HEADER, APP))),
    "moc on a source": (
        generator_not_run,
        in_project(own(generator=(SOURCE, APP))),
        claimed("recorded proved", Generate(SOURCE, APP), "edit-source"),
    ),
    "no tool writes it": (generator_not_run, in_project(own(source("store.c"))), NOTHING),
}  # fmt: skip


@each(CASES)
def test_rules(rule, facts, expected):
    assert outline(rule, facts) == expected
