"""What a failed command complained of, in a form that can be compared from one round to the next."""

from typing import NamedTuple

from symscope.model.binary import file_name
from symscope.model.failure import Failure


class Symptom(NamedTuple):
    target: str
    """The file that failed to link or load. Empty for an error before the link, or where the log names none."""
    kind: str
    """`unresolved`, or the kind of a complaint or build error."""
    subject: str
    text: str
    """For a person."""


class Symptoms(NamedTuple):
    of_links: tuple[Symptom, ...] = ()
    """From linkers and loaders."""
    of_build: tuple[Symptom, ...] = ()

    @property
    def every(self) -> tuple[Symptom, ...]:
        return self.of_build + self.of_links

    def improve_on(self, earlier: "Symptoms") -> bool:
        """Whether something is cured, a link or load still fails, and nothing has broken that a patch can break."""
        is_cured = bool(_keys(earlier.of_links) - _keys(self.of_links))
        duplicates = tuple(one for one in self.of_links if one.kind == "duplicate-symbol")
        return is_cured and bool(self.of_links) and _keys(self.of_build + duplicates) <= _keys(earlier.every)


def symptoms_of(failure: Failure) -> Symptoms:
    """Output that merely looks like a list of names has none, and nor has a failed step with no error in it."""
    of_links = []
    for link in (link for link in failure.links if link.tool != "list"):
        name = file_name(link.name or "")
        of_links += [Symptom(name, "unresolved", one.name, one.text or one.name) for one in link.references]
        complaints = [one for one in link.complaints if one.fatal or not link.references]
        of_links += [Symptom(name, one.kind, one.subject, one.quote or one.subject) for one in complaints]
    errors = (error for error in failure.build_errors if error.kind != "log-incomplete" or error.subject)
    of_build = [Symptom("", error.kind, error.subject or error.quote, error.quote) for error in errors]
    return Symptoms(tuple(of_links), tuple(of_build))


def _keys(symptoms: tuple[Symptom, ...]) -> set[tuple[str, str, str]]:
    return {(one.target, one.kind, one.subject) for one in symptoms}
