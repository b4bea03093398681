"""The package that a header, a version node or a special file belongs to."""

import re

from symscope.knowledge import symbol_index
from symscope.knowledge.packages import packages
from symscope.model.edit_kinds import Manual
from symscope.model.package import KnownFile
from symscope.model.target import Toolchain


def known_header(header: str) -> KnownFile | None:
    """Its `releases` are those that have it. Windows ignores case, and its own headers are written in many ways."""
    providers = symbol_index.providers_of("header", header)
    folded = () if providers else symbol_index.providers_of("header", header.lower())
    providers = providers or tuple(one for one in folded if packages()[one.package].role == "system")
    if not providers:
        return None
    own = [one for one in providers if one.package == providers[0].package]
    apt, _, module = next((one.library for one in own if one.library), "").partition(" ")
    releases = tuple(dict.fromkeys(release for one in own for release in one.releases))
    return KnownFile(packages()[own[0].package], None, releases, {"apt": apt} if apt else {}, pkg_config=module or None)


def known_version(node: str) -> KnownFile | None:
    providers = symbol_index.providers_of("version", node)
    return (
        KnownFile(packages()[providers[0].package], providers[0].library, providers[0].releases) if providers else None
    )


def remedy_for(stage: str, name: str, toolchain: Toolchain, context: str = "") -> Manual | None:
    """The cure of a special file. `context` is the paths around the error."""
    for package in packages().values():
        is_shown = package.module is not None and re.search(package.module.mark, context) is not None
        for file in package.special_files if package.role != "c-library" or toolchain in package.link else ():
            is_in_question = file.stage == stage and (is_shown or not file.only_if_shown)
            if is_in_question and (match := re.fullmatch(file.pattern, name, re.IGNORECASE)):
                return Manual(file.kind, file.subject.format(*match.groups()), file.order.format(*match.groups()))
    return None
