"""Tree ensembles, in both encodings. All rows go down each tree together."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...values.types import Array
from .ml import class_labels, transformed
from .node import Kernel, Node, double

# In the order in which TreeEnsemble numbers them.
_TESTS = {
    "BRANCH_LEQ": np.less_equal,
    "BRANCH_LT": np.less,
    "BRANCH_GTE": np.greater_equal,
    "BRANCH_GT": np.greater,
    "BRANCH_EQ": np.equal,
    "BRANCH_NEQ": np.not_equal,
    "BRANCH_MEMBER": np.isin,
}
_AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")
_TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")

Vote = tuple[Array, int, float]  # the rows that reach a leaf, its target, and its weight


def _goes_true(node: Node, index: int, mode: str, values: Array, threshold: Any) -> Array:
    tracks = node.get("nodes_missing_value_tracks_true")
    test: Any = _TESTS[mode]
    return np.where(np.isnan(values), bool(tracks and tracks[index]), test(values, threshold))


def _scores(votes: Iterator[Vote], shape: tuple[int, int], aggregate: str, trees: int) -> Array:
    scores = np.full(shape, np.nan)
    for rows, target, weight in votes:
        if aggregate in ("MIN", "MAX"):
            scores[rows, target] = (np.fmin if aggregate == "MIN" else np.fmax)(scores[rows, target], weight)
        else:
            scores[rows, target] = np.nan_to_num(scores[rows, target]) + weight
    return np.asarray(np.nan_to_num(scores) / (trees if aggregate == "AVERAGE" else 1))


def tree_ensemble(node: Node, x: Array) -> Array:
    features, modes = double(x), [list(_TESTS)[mode] for mode in node["nodes_modes"]]
    thresholds: list[Any] = list(double(node["nodes_splits"]))
    members = double(node.get("membership_values", np.zeros(0)))
    sets = iter(np.split(members, np.flatnonzero(np.isnan(members))))
    for index, mode in enumerate(modes):
        if mode == "BRANCH_MEMBER":
            thresholds[index] = next(sets)

    def votes() -> Iterator[Vote]:
        pending = [(root, np.arange(len(x))) for root in node["tree_roots"]]
        while pending:
            index, rows = pending.pop()
            values = features[rows, node["nodes_featureids"][index]]
            is_true = _goes_true(node, index, modes[index], values, thresholds[index])
            for side, reached in (("true", rows[is_true]), ("false", rows[~is_true])):
                child = node[f"nodes_{side}nodeids"][index]
                if node[f"nodes_{side}leafs"][index]:
                    yield reached, node["leaf_targetids"][child], float(node["leaf_weights"][child])
                elif reached.size:
                    pending.append((child, reached))

    shape = len(x), node["n_targets"]
    scores = _scores(votes(), shape, _AGGREGATES[node["aggregate_function"]], len(node["tree_roots"]))
    return transformed(scores, _TRANSFORMS[node["post_transform"]]).astype(x.dtype)


def _floats(node: Node, name: str) -> Array:
    return np.asarray(node.get(f"{name}_as_tensor", node.get(name, 0)), np.float64)


def _older_scores(node: Node, x: Array, prefix: str, targets: int) -> Array:
    """`prefix` starts the names of the attributes that describe the leaves."""
    features, thresholds = np.atleast_2d(double(x)), _floats(node, "nodes_values")
    trees, ids = node["nodes_treeids"], node["nodes_nodeids"]
    positions = {key: index for index, key in enumerate(zip(trees, ids, strict=True))}
    roots = {tree: index for index, tree in reversed(list(enumerate(trees)))}
    leaves = defaultdict(list)
    columns = (node[f"{prefix}_{name}"] for name in ("treeids", "nodeids", "ids"))
    for tree, leaf, target, weight in zip(*columns, _floats(node, f"{prefix}_weights"), strict=True):
        leaves[positions[tree, leaf]].append((target, weight))

    def votes() -> Iterator[Vote]:
        pending = [(root, np.arange(len(features))) for root in roots.values()]
        while pending:
            index, rows = pending.pop()
            if node["nodes_modes"][index] == "LEAF":
                yield from ((rows, target, weight) for target, weight in leaves[index])
            elif rows.size:
                values = features[rows, node["nodes_featureids"][index]]
                is_true = _goes_true(node, index, node["nodes_modes"][index], values, thresholds[index])
                for side, reached in (("true", rows[is_true]), ("false", rows[~is_true])):
                    pending.append((positions[trees[index], node[f"nodes_{side}nodeids"][index]], reached))

    scores = _scores(votes(), (len(features), targets), node.get("aggregate_function", "SUM"), len(roots))
    return np.asarray(scores + _floats(node, "base_values"))


def regressor(node: Node, x: Array) -> Array:
    scores = _older_scores(node, x, "target", node["n_targets"])
    return transformed(scores, node["post_transform"]).astype(np.float32)


def classifier(node: Node, x: Array) -> Any:
    labels = class_labels(node)
    if len(labels) <= 2 and len(set(node["class_ids"])) == 1:  # one score for two classes: see `linear_classifier`
        return node.run_onnx(x)
    scores = _older_scores(node, x, "class", len(labels))
    return labels[scores.argmax(1)], transformed(scores, node["post_transform"]).astype(np.float32)


KERNELS: dict[str, Kernel] = {
    "TreeEnsemble": tree_ensemble,
    "TreeEnsembleClassifier": classifier,
    "TreeEnsembleRegressor": regressor,
}
