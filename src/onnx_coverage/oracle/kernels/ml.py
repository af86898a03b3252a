"""The operators of ai.onnx.ml, but for trees."""

from statistics import NormalDist
from typing import Any

import numpy as np

from ...values.types import Array, Value
from .activations import sigmoid, softmax
from .node import Kernel, Node, double


def transformed(scores: Array, transform: str) -> Array:
    match transform:
        case "SOFTMAX":
            return softmax(scores)
        case "SOFTMAX_ZERO":  # zeros stay zero
            return softmax(np.where(scores == 0, -np.inf, scores))
        case "LOGISTIC":
            return sigmoid(scores)
        case "PROBIT":
            probits = [NormalDist().inv_cdf(score) if 0 < score < 1 else np.nan for score in scores.flat]
            return np.reshape(probits, scores.shape)
        case _:
            return scores


def class_labels(node: Node) -> Array:
    if node.get("classlabels_strings"):
        return np.array(node["classlabels_strings"], object)
    return np.array(node.get("classlabels_ints") or node.get("classlabels_int64s", ()), np.int64)


def _rows(x: Array) -> Array:
    return np.atleast_2d(double(x))


def _linear_scores(node: Node, x: Array) -> Array:
    rows = _rows(x)
    return np.asarray(rows @ np.reshape(node["coefficients"], (-1, rows.shape[1])).T + node.get("intercepts", 0))


def linear_regressor(node: Node, x: Array) -> Array:
    return transformed(_linear_scores(node, x), node["post_transform"]).astype(np.float32)


def linear_classifier(node: Node, x: Array) -> Any:
    scores, labels = _linear_scores(node, x), class_labels(node)
    if scores.shape[1] != len(labels):  # one score for two classes, which only onnx's kernel defines
        return node.run_onnx(x.astype(np.float32))
    return labels[scores.argmax(1)], transformed(scores, node["post_transform"]).astype(np.float32)


def svm_regressor(node: Node, x: Array) -> Array:
    """onnx's kernel rounds its coefficients to the input's type."""
    [scores] = node.run_onnx(x.astype(np.float32), post_transform="NONE")
    return transformed(double(scores), node["post_transform"]).astype(np.float32)


def svm_classifier(node: Node, x: Array) -> Any:
    if node.get("prob_a") and len(class_labels(node)) > 2:  # how the pairs' probabilities are joined is open
        node.distrust()
    return node.run_onnx(x.astype(np.float32))


def scaler(node: Node, x: Array) -> Array:
    return np.asarray((double(x) - node.get("offset", 0)) * node.get("scale", 1), np.float32)


def normalizer(node: Node, x: Array) -> Array:
    values = double(x)
    if node["norm"] == "MAX":
        divisors = values.max(-1, keepdims=True)
    else:
        divisors = np.linalg.norm(values, 1 if node["norm"] == "L1" else 2, axis=-1, keepdims=True)
    return np.asarray(values / np.where(divisors, divisors, 1), np.float32)


def imputer(node: Node, x: Array) -> Array:
    kind = "float" if node.get("imputed_value_floats") else "int64"
    replaced = node[f"replaced_value_{kind}"]
    is_missing = np.isnan(x) if np.isnan(replaced) else x == replaced
    return np.where(is_missing, np.array(node[f"imputed_value_{kind}s"], x.dtype), x)


def dict_vectorizer(node: Node, x: Value) -> Array:
    rows = x if isinstance(x, list | np.ndarray) else [x]
    known = [np.asarray(value) for row in rows for value in row.values()]
    dtype = np.result_type(*known) if known else np.dtype(np.float32)
    gap = "" if dtype.kind in "OU" else 0
    vocabulary = node.get("int64_vocabulary") or node["string_vocabulary"]
    table = [[np.asarray(row.get(key, gap)).item() for key in vocabulary] for row in rows]
    return np.array(table if rows is x else table[0], object if gap == "" else dtype)


def zip_map(node: Node, x: Array) -> list[dict[Any, Array]]:
    labels = class_labels(node).tolist()
    return [dict(zip(labels, map(np.array, row), strict=True)) for row in np.atleast_2d(x)]


def cast_map(node: Node, x: dict[int, Array]) -> Array:
    keys = sorted(x) if node["map_form"] == "DENSE" else range(node["max_map"])
    values = np.array([np.asarray(x.get(key, 0)).item() for key in keys], object)
    if node["cast_to"] == "TO_STRING":
        if not all(isinstance(value, str) for value in values):  # how a number is spelt is open
            node.distrust()
        return values.astype(str).astype(object)[None]
    return double(values).astype(np.float32 if node["cast_to"] == "TO_FLOAT" else np.int64)[None]


def _looked_up(x: Array, keys: Any, values: Any, default: Any, dtype: Any) -> Array:
    table = dict(zip(keys, values, strict=True))
    return np.array([table.get(key, default) for key in x.reshape(-1).tolist()], dtype).reshape(x.shape)


def _between_text_and_numbers(node: Node, x: Array, strings: list[str], numbers: Any) -> Array:
    if x.dtype.kind in "OU":
        return _looked_up(x, strings, numbers, node["default_int64"], np.int64)
    return _looked_up(x, numbers, strings, node["default_string"], object)


def category_mapper(node: Node, x: Array) -> Array:
    return _between_text_and_numbers(node, x, node["cats_strings"], node["cats_int64s"])


def label_encoder(node: Node, x: Array) -> Array:
    if node.version == 1:
        return _between_text_and_numbers(node, x, node["classes_strings"], range(len(node["classes_strings"])))
    keys = next(node[name] for name in node.attributes if name.startswith("keys_"))
    kind = next(name.removeprefix("values_") for name in node.attributes if name.startswith("values_"))
    values = np.asarray(node[f"values_{kind}"], {"strings": object, "floats": np.float32}.get(kind))
    usual = {"O": "default_string", "U": "default_string", "f": "default_float"}.get(values.dtype.kind, "default_int64")
    default = np.asarray(node.get("default_tensor", node[usual])).item()
    keys = np.asarray(keys).astype(x.dtype).tolist()
    y = _looked_up(x, keys, values, default, object if values.dtype.kind in "OU" else values.dtype)
    if x.dtype.kind == "f":  # NaN is a key like any other
        for value in values[np.isnan(keys)]:
            y[np.isnan(x)] = value
    return y


def one_hot_encoder(node: Node, x: Array) -> Array:
    if x.dtype.kind in "OU":
        return np.asarray(x[..., None] == np.array(node["cats_strings"], object), np.float32)
    return np.asarray(x.astype(np.int64)[..., None] == node["cats_int64s"], np.float32)


def feature_vectorizer(node: Node, *inputs: Array) -> Array:
    rows = [_rows(x) for x in inputs]
    widths = [part.shape[1] for part in rows]
    if widths != list(node.get("inputdimensions", widths)):
        node.distrust()
    return np.concatenate(rows, axis=1).astype(np.float32)


KERNELS: dict[str, Kernel] = {
    "CastMap": cast_map,
    "CategoryMapper": category_mapper,
    "DictVectorizer": dict_vectorizer,
    "FeatureVectorizer": feature_vectorizer,
    "Imputer": imputer,
    "LabelEncoder": label_encoder,
    "LinearClassifier": linear_classifier,
    "LinearRegressor": linear_regressor,
    "Normalizer": normalizer,
    "OneHotEncoder": one_hot_encoder,
    "SVMClassifier": svm_classifier,
    "SVMRegressor": svm_regressor,
    "Scaler": scaler,
    "ZipMap": zip_map,
}
