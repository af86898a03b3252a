"""Where an operator's cells start from: its everyday use and, only where that will not do, other cases."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from ...graphs.schemas import Version
from ...operators.catalog import described_versions, example, family_of
from ...operators.use import is_possible
from ...oracle.expected import NoOracleError
from .. import extra
from ..case import Case, DataSet, operator_under_test
from ..official import node_cases_of
from .seed import ORACLE, Seed


class Seeds:
    def __init__(self, domain: str, op: str) -> None:
        self._operator = domain, op
        self._described = described_versions(domain, op)
        self._uses_at = cache(lambda index: list(_uses(self._described[index])))

    def everyday(self, version: Version) -> list[Seed]:
        """The everyday use and its variants. A version that is older than the families takes the oldest's."""
        index = self._described.index(version) if version in self._described else 0
        return self._uses_at(index)

    @cached_property
    def others(self) -> list[Seed]:
        own = [case for case in _own_cases() if operator_under_test(case.model.graph.node) == self._operator]
        seeds = [Seed.of(case, "values worked out from the specification") for case in own]
        seeds += [Seed.of(case, f"the official outputs of {case.name}") for case in node_cases_of(*self._operator)]
        return [seed for seed in seeds if seed]


def _uses(version: Version) -> Iterator[Seed]:
    family = family_of(version.schema)
    if family is None:
        return
    everyday = family.everyday()
    for use in (everyday, *(everyday | changes for changes in family.other_uses())):
        if not is_possible(version.schema, use):
            continue
        try:
            model, inputs, outputs = example(version.schema, version.first, use)
        except NoOracleError:
            continue
        if seed := Seed.of(Case("everyday", model, [DataSet(inputs, outputs)]), ORACLE):
            yield replace(seed, only_in=use.get("only_in"))


@cache
def _own_cases() -> list[Case]:
    return [*extra.read_cases(Path(__file__).with_name("seeds.toml")), *extra.read_cases(extra.CASES)]
