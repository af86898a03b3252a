"""Operators with subgraphs."""

from collections.abc import Iterator

import numpy as np

from .family import INT64, Family, Feature, feature, floats, setting, use
from .use import Constant, Sequence, Use

# Bodies compute, as real ones do. In other types they only pass values on, so that Add does not decide the answer.
_COMPUTED = ("float", "float16", "double", "int32", "int64")
_TRUE, _FALSE = np.array(True), np.array(False)


def _branch(node: str, name: str, type_: str = "float[3]") -> str:
    return f"() => ({type_} {name}) {{ {name} = {node} }}"


class If(Family):
    ops = ("If",)
    changed_at = (11, 13)

    def everyday(self) -> Use:
        branches = use(then_branch=_branch("Add(a, b)", "p"), else_branch=_branch("Sub(a, b)", "q"))
        return use(cond=_FALSE, captured=use(a=floats(5, 7, 4), b=floats(3, 0, 1)), only_in=_COMPUTED) | branches

    def other_uses(self) -> Iterator[Use]:
        yield use(then_branch=_branch("Identity(a)", "p"), else_branch=_branch("Identity(b)", "q"), only_in=None)

    def features(self) -> Iterator[Feature]:
        yield feature("a true condition", cond=_TRUE)
        yield feature("a condition of rank 1", cond=np.array([True]))
        yield feature("a constant true condition", cond=Constant(True))
        yield feature("a constant false condition", cond=Constant(False))
        yield feature("a branch that only passes a value on", else_branch=_branch("Identity(b)", "q"))
        yield feature(
            "a branch that is a constant", else_branch=_branch("Constant <value = float[3] {1, 2, 3}> ()", "q")
        )
        yield feature(
            "a branch with an initializer", else_branch="() => (float[3] q) <float[3] w = {1, 2, 3}> { q = Mul(a, w) }"
        )
        yield feature("a captured constant", captured=use(a=floats(5, 7, 4), b=[3.0, 0, 1]))
        inner = f"If(cond) <then_branch = t {_branch('Neg(a)', 'r')}, else_branch = e {_branch('Mul(a, b)', 's')}>"
        yield feature("a nested If", else_branch=_branch(inner, "q"))
        yield feature(
            "two outputs",
            then_branch="() => (float[3] p, float[3] r) { p = Add(a, b) r = Neg(a) }",
            else_branch="() => (float[3] q, float[3] s) { q = Sub(a, b) s = Neg(b) }",
            outputs=2,
        )
        if self.version >= 11:
            yield feature(
                "branches of different shapes", else_branch=_branch("Concat <axis = 0> (a, b)", "q", "float[6]")
            )
        if self.version >= 13:
            sequences = use(then_branch=_branch("SequenceConstruct(a)", "p", "seq(float[3])"))
            yield feature(
                "a sequence", else_branch=_branch("SequenceConstruct(b, a)", "q", "seq(float[3])"), **sequences
            )


def _loop_body(nodes: str, scanned: str = "", state: str = "float[3]", condition: str = "Identity(go)") -> str:
    outputs = f"bool more, {state} q" + (f", {scanned} s" if scanned else "")
    return f"(int64 i, bool go, {state} p) => ({outputs}) {{ {nodes} more = {condition} }}"


class Loop(Family):
    ops = ("Loop",)
    changed_at = (11, 13)

    def everyday(self) -> Use:
        given = use(M=3, cond=Constant(True), v_initial=(floats(1, 2, 3),), captured=use(b=floats(3, 0, 1)))
        return given | use(body=_loop_body("q = Add(p, b) s = Add(q, b)", "float[3]"), outputs=2, only_in=_COMPUTED)

    def other_uses(self) -> Iterator[Use]:
        yield use(body=_loop_body("q = Identity(b) s = Identity(p)", "float[3]"), only_in=None)

    def features(self) -> Iterator[Feature]:
        unscanned = use(body=_loop_body("q = Add(p, b)"), outputs=1)
        limited = use(b=floats(3, 0, 1), last=2)
        stopping = use(
            body=_loop_body("q = Add(p, b) s = Neg(q)", "float[3]", condition="Less(i, last)"),
            captured=limited,
            outputs=2,
        )
        yield Feature("no scan output", unscanned)
        yield feature(
            "the iteration number as a scan output",
            body=_loop_body("q = Add(p, b) s = Identity(i)", "int64"),
            outputs=2,
        )
        yield feature("one trip", M=1)
        yield feature("zero trips and no scan output", M=0, **unscanned)
        yield feature("zero trips, fed", M=np.array(0))
        yield feature("a condition that is false at the start", cond=_FALSE)
        yield feature("zero trips", M=0)
        yield feature("no condition", cond=None)
        yield feature("no trip count", M=None, **stopping)
        yield feature("a condition that ends it early", M=9, **stopping)
        yield feature("a trip count of INT64_MAX", M=INT64.max, **stopping)
        yield feature("a trip count that ends it before the condition", M=2, **stopping)
        yield feature(
            "a state that grows", body=_loop_body("q = Concat <axis = 0> (p, b) s = Neg(b)", "float[3]", "float[?]")
        )
        swap = "(int64 i, bool go, float[3] p, float[3] r) => (bool more, float[3] q, float[3] s)"
        yield feature(
            "two states that swap",
            v_initial=(floats(1, 2, 3), floats(7, 8, 9)),
            outputs=2,
            body=f"{swap} {{ more = Identity(go) q = Add(r, b) s = Identity(p) }}",
        )
        if self.version >= 13:
            grow = _loop_body("q = SequenceInsert(p, b) s = Neg(b)", "float[3]", "seq(float[3])")
            yield feature("a sequence as the state", v_initial=(Sequence(floats(1, 2, 3)),), body=grow)


def _scan_body(shape: str = "3", nodes: str = "r = Add(p, q) s = Add(r, q)") -> str:
    return f"(float[{shape}] p, float[{shape}] q) => (float[{shape}] r, float[{shape}] s) {{ {nodes} }}"


class Scan(Family):
    ops = ("Scan",)
    changed_at = (11,)

    def everyday(self) -> Use:
        given = floats(1, 0, 2), self.whole(0, 5, 4, 3, dtype=np.float32)
        return use(x=given, body=_scan_body(), num_scan_inputs=1, outputs=2, only_in=_COMPUTED)

    def other_uses(self) -> Iterator[Use]:
        yield use(body=_scan_body(nodes="r = Identity(q) s = Identity(p)"), only_in=None)

    def features(self) -> Iterator[Feature]:
        across = use(x=(self.data(3), self.data(3, 4)))
        yield setting(scan_input_directions=[1])
        yield setting(scan_output_directions=[1])
        yield setting(scan_input_directions=[1], scan_output_directions=[1])
        yield feature("scan_input_axes=[1]", scan_input_axes=[1], **across)
        yield feature("scan_input_axes=[1], backwards", scan_input_axes=[1], scan_input_directions=[1], **across)
        yield setting(scan_output_axes=[1])
        yield setting(scan_output_axes=[1], scan_output_directions=[1])
        cube = use(x=(self.data(2, 3), self.data(2, 3, 4)), body=_scan_body("2,3"))
        yield feature("the last axis at rank 3", scan_input_axes=[2], scan_output_axes=[2], **cube)
        if self.version >= 11:
            yield feature("negative axes", scan_input_axes=[-1], scan_output_axes=[-2], **cube)
        yield feature("one step", x=(self.data(3), self.data(1, 3)))
        unscanned = use(body="(float[3] p, float[3] q) => (float[3] r) { r = Add(p, q) }", outputs=1)
        yield Feature("no scan output", unscanned)
        yield feature("zero steps and no scan output", x=(self.data(3), self.data(0, 3)), **unscanned)
        yield feature("scalar slices", x=(self.data(), self.data(4)), body=_scan_body().replace("[3]", ""))
        both = use(
            x=(self.data(4, 3), self.data(4, 3)), body="(float[3] p, float[3] q) => (float[3] r) { r = Sub(p, q) }"
        )
        yield feature("two scan inputs and no state", num_scan_inputs=2, outputs=1, **both)
        yield feature(
            "two scan inputs in opposite directions", num_scan_inputs=2, outputs=1, scan_input_directions=[0, 1], **both
        )
        yield feature(
            "a captured value", body=_scan_body(nodes="r = Add(p, q) s = Mul(r, b)"), captured=use(b=self.data(3))
        )


class SequenceMap(Family):
    ops = ("SequenceMap",)

    def everyday(self) -> Use:
        given = use(x=Sequence(floats(1, 2), floats(3, 0)), additional_inputs=(floats(5, 4),))
        return given | use(body="(float[2] p, float[2] q) => (float[2] r) { r = Add(p, q) }", only_in=_COMPUTED)

    def other_uses(self) -> Iterator[Use]:
        swap = "(float[2] p, float[2] q) => (float[2] r, float[2] s) { r = Identity(q) s = Identity(p) }"
        yield use(body=swap, outputs=2, only_in=None)

    def features(self) -> Iterator[Feature]:
        yield feature("two sequences", additional_inputs=(Sequence(self.data(2), self.data(2)),))
        ragged = use(x=Sequence(self.data(2), self.data(5)), additional_inputs=None)
        yield feature("items of different shapes", body="(float[?] p) => (float[?] r) { r = Neg(p) }", **ragged)
        yield feature(
            "two outputs",
            body="(float[2] p, float[2] q) => (float[2] r, float[2] s) { r = Add(p, q) s = Neg(p) }",
            outputs=2,
        )
