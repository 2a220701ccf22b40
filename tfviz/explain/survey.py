"""Puts the evidence before every kind of finding."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice

from tfviz.explain import kinds
from tfviz.explain.evidence import Evidence
from tfviz.explain.finding import Finding

MOST_OF_A_KIND = 10  # More would bury the others.
LAST_RESORT = "failed"


@cache
def _finders() -> list[Callable[[Evidence], Iterable[Finding]]]:
    modules = pkgutil.iter_modules(kinds.__path__, f"{kinds.__name__}.")
    return [importlib.import_module(module.name).find for module in modules]


def survey(evidence: Evidence) -> list[Finding]:
    return [
        found for find in _finders() for found in islice(_unique(find(evidence)), MOST_OF_A_KIND)
    ]


def tidy(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each fault once, as first told, with what ended the run at the top."""
    kept = list(_unique(findings))
    if any(found.fatal and found.kind != LAST_RESORT for found in kept):
        kept = [found for found in kept if found.kind != LAST_RESORT]
    return tuple(sorted(kept, key=lambda found: (not found.fatal, bool(found.entry))))


def _unique(findings: Iterable[Finding]) -> Iterator[Finding]:
    """One line of code is one fault, though a Python loop or a second entry repeats its ops."""
    told: set[object] = set()
    for found in findings:
        marks: set[object] = set()
        if found.node:
            marks.add((found.kind, found.source, "node", found.node))
        if found.source or not found.node:
            marks.add((found.kind, found.source, "title", found.title))
        if told.isdisjoint(marks):
            yield found
        told |= marks
