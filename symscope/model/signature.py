"""A name taken apart, and what differs between two of them."""

from typing import Literal, NamedTuple

from symscope.model.record import Value, record

Scheme = Literal["c", "itanium", "msvc"]


class Signature(NamedTuple):
    """The parts of a demangled name, spelled alike whichever demangler printed it."""

    scheme: Scheme
    name: str
    """The last component, without template arguments or ABI tags: `to`, `~Tensor`, `operator==`."""
    scope: tuple[str, ...] = ()
    template_arguments: tuple[str, ...] | None = None
    parameters: tuple[str, ...] | None = None
    """None for data, and for a C name, which does not say."""
    qualifiers: str = ""
    """`const`, `&&` and the like, after the parameters."""
    result: str | None = None
    """The return type or a variable's type, where the scheme records it."""
    convention: str | None = None
    """`__cdecl`, `__stdcall`. A decorated C name adds its argument bytes: `__stdcall@8`."""
    access: str = ""
    """MSVC's `public: virtual`."""
    abi_tags: str = ""
    special: str | None = None
    """What the symbol is *for* the named thing: `vtable`, `typeinfo`, `guard variable`."""

    @property
    def qualified_name(self) -> str:
        return "::".join((*self.scope, self.name))

    @property
    def root(self) -> str | None:
        """The outermost namespace or class."""
        outermost = self.scope[0] if self.scope else self.name if self.special else None
        return outermost and outermost.partition("<")[0]


Aspect = Literal[
    "scheme", "linkage", "convention", "string-abi", "stdlib", "abi-tag", "versioned-name", "wchar", "integer-width",
    "debug-mode", "class-key", "access", "scope", "template-arguments", "parameters", "qualifiers", "result",
    "crate-hash",
]  # fmt: skip
"""One way in which two names with the same last component can differ."""


@record
class Difference(Value):
    """How an existing signature differs from a wanted one. No aspects: they are the same."""

    wanted: Signature
    existing: Signature
    aspects: frozenset[Aspect]

    @property
    def is_other_instance(self) -> bool:
        """The same template, instantiated for other arguments."""
        if self.aspects.isdisjoint(("scope", "template-arguments")):
            return False
        wanted, existing = ([part.partition("<")[0] for part in side.scope] for side in (self.wanted, self.existing))
        are_both_templates = (self.wanted.template_arguments is None) == (self.existing.template_arguments is None)
        return wanted == existing and are_both_templates

    def only(self, aspect: Aspect, *tolerated: Aspect) -> bool:
        """Whether they differ in `aspect`, and in nothing else but what is tolerated."""
        return aspect in self.aspects and self.aspects <= {aspect, *tolerated}
