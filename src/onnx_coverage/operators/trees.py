"""Tree ensembles. One small forest is written in each of the encodings."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .family import INF, NAN, Family, Feature, feature, floats, use
from .ml import PROBIT_RTOL, TRANSFORMS
from .use import Use

_MODES = ("BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ")
_AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")
_ROWS = floats([0, 0], [1, 2], [2, 3], [1, 3], [3, 1])


class _Forest(NamedTuple):
    """A tree for each target, twice over. Each tests column 0 against 1 and then, if false, column 1 against 2."""

    targets: int = 1
    mode: str = "BRANCH_LEQ"
    missing_is_true: bool = False
    sign: int = 1

    @property
    def trees(self) -> range:
        return range(2 * self.targets)

    def weight(self, tree: int, leaf: int) -> float:
        """They sum to between 0 and 1, and the largest is another target's at each leaf."""
        return self.sign * (1 + 2 * ((tree + leaf) % 3) + tree // self.targets / 2 + tree % self.targets / 4) / 16


class Trees(Family):
    ops = ("TreeEnsemble", "TreeEnsembleClassifier", "TreeEnsembleRegressor")

    @property
    def is_classifier(self) -> bool:
        return self.op == "TreeEnsembleClassifier"

    def of(self, transform: str = "NONE", aggregate: str = "SUM", **traits: Any) -> Use:
        forest = _Forest(targets=3 if self.is_classifier else 1)._replace(**traits)
        if self.op == "TreeEnsemble":
            numbered = use(
                post_transform=("NONE", *TRANSFORMS).index(transform), aggregate_function=_AGGREGATES.index(aggregate)
            )
            return use(x=_ROWS) | self.compact(forest) | numbered
        given = use(x=_ROWS, post_transform=transform) | self.listed(forest)
        if self.is_classifier:
            return given | use(classlabels_int64s=[10, 20, 30][: forest.targets])
        return given | use(n_targets=forest.targets, aggregate_function=aggregate)

    def compact(self, forest: _Forest) -> Use:
        trees, count = forest.trees, len(forest.trees)
        return use(
            n_targets=forest.targets,
            tree_roots=[2 * tree for tree in trees],
            nodes_featureids=[0, 1] * count,
            nodes_splits=floats(*[1, 2] * count),
            nodes_modes=np.full(2 * count, _MODES.index(forest.mode), np.uint8),
            nodes_missing_value_tracks_true=[1] * 2 * count if forest.missing_is_true else None,
            nodes_trueleafs=[1, 1] * count,
            nodes_truenodeids=[3 * tree + leaf for tree in trees for leaf in (0, 1)],
            nodes_falseleafs=[0, 1] * count,
            nodes_falsenodeids=[child for tree in trees for child in (2 * tree + 1, 3 * tree + 2)],
            leaf_targetids=[tree % forest.targets for tree in trees for _ in range(3)],
            leaf_weights=floats(*(forest.weight(tree, leaf) for tree in trees for leaf in range(3))),
        )

    def listed(self, forest: _Forest) -> Use:
        trees, count, prefix = forest.trees, len(forest.trees), "class" if self.is_classifier else "target"
        return {
            "nodes_treeids": [tree for tree in trees for _ in range(5)],
            "nodes_nodeids": [0, 1, 2, 3, 4] * count,
            "nodes_featureids": [0, 0, 1, 0, 0] * count,
            "nodes_values": [1, 0, 2, 0, 0] * count,
            "nodes_modes": [forest.mode, "LEAF", forest.mode, "LEAF", "LEAF"] * count,
            "nodes_missing_value_tracks_true": [int(forest.missing_is_true)] * 5 * count,
            "nodes_truenodeids": [1, 0, 3, 0, 0] * count,
            "nodes_falsenodeids": [2, 0, 4, 0, 0] * count,
            f"{prefix}_treeids": [tree for tree in trees for _ in range(3)],
            f"{prefix}_nodeids": [1, 3, 4] * count,
            f"{prefix}_ids": [tree % forest.targets for tree in trees for _ in range(3)],
            f"{prefix}_weights": [forest.weight(tree, leaf) for tree in trees for leaf in range(3)],
        }

    def everyday(self) -> Use:
        return self.of()

    def other_uses(self) -> Iterator[Use]:
        yield use(classlabels_int64s=None, classlabels_strings=["a", "b", "c"])

    def features(self) -> Iterator[Feature]:
        for mode in _MODES[1:]:
            yield Feature(f"nodes_modes={mode}", self.of(mode=mode))
        missing = use(x=floats([NAN, 0], [2, NAN], [NAN, NAN], [2, 3]))
        for mode in ("BRANCH_LEQ", "BRANCH_GT"):
            yield Feature(f"NaN with {mode}", self.of(mode=mode) | missing)
            yield Feature(f"NaN that tracks true with {mode}", self.of(mode=mode, missing_is_true=True) | missing)
        yield feature("infinities", x=floats([INF, -INF], [-INF, 0], [INF, INF]))
        yield feature("200 rows", x=np.tile(_ROWS, (40, 1)))
        yield feature("one row", x=_ROWS[2:3])
        for transform in TRANSFORMS:
            rtol = use(rtol=PROBIT_RTOL if transform == "PROBIT" else None)
            yield Feature(f"post_transform={transform}", self.of(transform, targets=3) | rtol)
            if not self.is_classifier and transform in ("LOGISTIC", "PROBIT"):
                yield Feature(f"post_transform={transform} with one target", self.of(transform) | rtol)
        yield from self.classifying() if self.is_classifier else self.regressing()
        if self.op == "TreeEnsemble":
            members = use(nodes_modes=np.array([6, 0, 6, 0], np.uint8), membership_values=floats(0, 3, NAN, 2, NAN))
            yield Feature("nodes_modes=BRANCH_MEMBER", members)
        else:
            yield from self.bases()

    def classifying(self) -> Iterator[Feature]:
        yield Feature("text labels", next(self.other_uses()))
        yield Feature("negative weights", self.of(sign=-1))
        yield Feature("two classes, each with its own weights", self.of(targets=2))

    def regressing(self) -> Iterator[Feature]:
        yield Feature("three targets", self.of(targets=3))
        yield Feature("aggregate_function=AVERAGE", self.of(aggregate="AVERAGE"))
        yield Feature("aggregate_function=AVERAGE with post_transform=LOGISTIC", self.of("LOGISTIC", "AVERAGE"))
        for aggregate in ("MIN", "MAX"):
            yield Feature(f"aggregate_function={aggregate}", self.of(aggregate=aggregate))
            yield Feature(
                f"aggregate_function={aggregate} with three targets and negative weights",
                self.of(aggregate=aggregate, targets=3, sign=-1),
            )

    def bases(self) -> Iterator[Feature]:
        given, bases = self.of(targets=3), [0.75, -1.0, 0.0625]
        yield Feature("base_values", given | use(base_values=bases))
        if not self.is_classifier:
            yield Feature(
                "base_values with aggregate_function=AVERAGE", self.of(aggregate="AVERAGE") | use(base_values=[2])
            )
        weights = "class_weights" if self.is_classifier else "target_weights"
        tensors: Use = {f"{name}_as_tensor": np.array(given[name], np.float64) for name in ("nodes_values", weights)}
        tensors |= {"base_values_as_tensor": np.array(bases), "nodes_values": None, weights: None}
        yield Feature("values and weights as tensors", given | tensors | use(x=_ROWS.astype(np.float64)))
