"""Operators on words."""

from collections import Counter

import numpy as np

from ...values.types import Array
from .node import Kernel, Node


def string_normalizer(node: Node, x: Array) -> Array:
    def key(word: str) -> str:
        return word if node["is_case_sensitive"] else word.lower()

    stopwords = set(map(key, node.get("stopwords", ())))
    change = {"LOWER": str.lower, "UPPER": str.upper}.get(node["case_change_action"], str)
    kept = [change(word) for word in x.reshape(-1).tolist() if key(word) not in stopwords]
    return np.array(kept or [""], object).reshape(*x.shape[:-1], -1)


def tf_idf_vectorizer(node: Node, x: Array) -> Array:
    """Each weight belongs to an n-gram of the pool, not to a place in the output."""
    pool, starts = node.get("pool_int64s") or node["pool_strings"], node["ngram_counts"]
    grams = []
    for length, (start, end) in enumerate(zip(starts, [*starts[1:], len(pool)], strict=True), 1):
        grams += [tuple(pool[first : first + length]) for first in range(start, end, length)]
    rows = np.atleast_2d(x).tolist()
    y = np.zeros((len(rows), max(node["ngram_indexes"]) + 1), np.float32)
    for index, row in enumerate(rows):
        seen = _grams_in(node, row)
        counts = np.array([seen[gram] for gram in grams])
        if node["mode"] == "IDF":
            counts = np.minimum(counts, 1)
        y[index, node["ngram_indexes"]] = counts * (1 if node["mode"] == "TF" else node.get("weights", 1))
    return y.reshape(*x.shape[:-1], y.shape[1])


def _grams_in(node: Node, row: list[object]) -> Counter[tuple[object, ...]]:
    seen: Counter[tuple[object, ...]] = Counter()
    for length in range(node["min_gram_length"], node["max_gram_length"] + 1):
        for step in range(1, 2 if length == 1 else node["max_skip_count"] + 2):
            span = (length - 1) * step + 1
            seen.update(tuple(row[first : first + span : step]) for first in range(len(row) - span + 1))
    return seen


KERNELS: dict[str, Kernel] = {"StringNormalizer": string_normalizer, "TfIdfVectorizer": tf_idf_vectorizer}
