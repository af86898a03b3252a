"""Which cases the features suite has for an operator. Planning one computes no expected value."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import onnx
from onnx.defs import OpSchema

from ...graphs.schemas import Version, data_type
from ...graphs.stamp import stamped
from ...operators import layout_patterns, patterns
from ...operators.catalog import OLDEST_DESCRIBED, described_versions, family_of
from ...operators.family import Family, feature
from ...operators.family import Feature as Departure
from ...operators.patterns import Pattern
from ...operators.use import Use, array_of, build, given_inputs, is_constant, is_possible
from ...report.model import DEFAULT_DOMAIN, Feature
from ...values.types import element_name


class Planned(NamedTuple):
    name: str
    version: Version
    opset: int
    use: Use | None  # None for the everyday use in another type, which the matrix derives
    type: str
    feature: Feature
    written_at: int | None = None  # for a pattern, the opset of its text, from which it is converted


def measured_versions(domain: str, op: str) -> list[Version]:
    """The oldest that is described, and each that changed more than its types. Each lasts until the next of them."""
    found: list[Version] = []
    for version in described_versions(domain, op):
        family = family_of(version.schema)
        if family is None:
            return []
        if (
            found
            and version.schema.since_version not in family.changed_at
            and _signature(version.schema) == _signature(found[-1].schema)
        ):
            found[-1] = found[-1]._replace(last=version.last)
        else:
            found.append(version)
    return found


def _signature(schema: OpSchema) -> object:
    values = [[value.option for value in values] for values in (schema.inputs, schema.outputs)]
    return values, {name: (a.required, a.default_value) for name, a in schema.attributes.items()}


def plan(domain: str, op: str) -> Iterator[Planned]:
    for version in measured_versions(domain, op):
        yield from _plan_version(version)


def _name(schema: OpSchema, words: str) -> str:
    spelt = re.sub(r"(?<=\d)\.(?=\d)", "p", re.sub(r"-(?=\d|inf)", "minus", words))
    return f"{schema.name}_v{schema.since_version}_{'_'.join(re.findall(r'[A-Za-z0-9]+', spelt))}"


def _plan_version(version: Version) -> Iterator[Planned]:
    schema, family = version.schema, family_of(version.schema)
    assert family is not None
    opset = version.first if schema.domain else min(max(version.first, OLDEST_DESCRIBED), version.last)

    def planned(words: str, use: Use | None, type_: str, needs: list[str], at: int = opset) -> Planned:
        return Planned(
            _name(schema, words), version, at, use, type_, Feature(words, version.first, version.last, tuple(needs))
        )

    everyday = family.everyday()
    usual = _type_of(schema, opset, everyday)
    baselines = {usual: planned("everyday use", everyday, usual, [])}
    for words, changes in (*family.features(), *_graph_features(schema, everyday)):
        use = everyday | changes
        if is_possible(schema, use) and not _is_unchanged(everyday, changes):
            type_ = _type_of(schema, opset, use)
            if type_ not in baselines:
                baselines[type_] = planned(f"everyday use in {type_}", None, type_, [])
            yield planned(words, use, type_, [baselines[type_].name])
    for pattern in _patterns():
        if pattern.op == schema.name and pattern.opset <= version.last:
            use = {"nodes": pattern.nodes, "captured": pattern.values, "symbols": pattern.values.get("symbols")}
            type_ = element_name(array_of(next(iter(pattern.values.values()))).dtype)  # that of its first input
            ops = dict.fromkeys([pattern.op, *(node.op_type for node in build(schema, use).graph.node)])
            at = max(pattern.opset, version.first)
            found = planned(pattern.words, use, type_, [_everyday_name(op, at) for op in ops], at)
            yield found._replace(written_at=pattern.opset)
    yield from baselines.values()


def _is_unchanged(everyday: Use, changes: Use) -> bool:
    """True of a feature that only removes what this version does not have."""
    return all(value is None and everyday.get(key) is None for key, value in changes.items())


def _type_of(schema: OpSchema, opset: int, use: Use) -> str:
    model = stamped(build(schema, use).graph, {schema.domain: opset})
    return data_type(model, schema.name) or data_type(onnx.shape_inference.infer_shapes(model), schema.name) or "float"


def _graph_features(schema: OpSchema, everyday: Use) -> Iterator[Departure]:
    """Those that any operator has: constants that are fed, and sizes that are left open."""
    given = given_inputs(schema, everyday)
    constants = {
        key: array_of(value) for key, (_, value) in given.items() if is_constant(value) and array_of(value).size
    }
    for key, array in constants.items():
        yield feature(f"{given[key][0].name} fed, not constant", **{key: array})
    if len(constants) > 1:
        yield feature("every constant fed", **constants)
    if any(value.type.tensor_type.shape.dim for value in build(schema, everyday).graph.input):
        yield feature("a symbolic first dimension", symbols="batch")
        yield feature("an unnamed first dimension", symbols="unnamed")
        yield feature("every dimension symbolic", symbols="all")


@cache
def _patterns() -> list[Pattern]:
    draw = Family(onnx.defs.get_schema("Identity"))
    return [*patterns.patterns(draw), *layout_patterns.patterns(draw)]


@cache
def _everyday_name(op: str, opset: int) -> str:
    [version] = [version for version in measured_versions(DEFAULT_DOMAIN, op) if version.first <= opset <= version.last]
    return _name(version.schema, "everyday use")
