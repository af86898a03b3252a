"""The operators of ai.onnx.ml, but for trees."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .family import INF, NAN, Family, Feature, feature, floats, integers, setting, texts, use
from .use import Use

# PROBIT needs scores between 0 and 1. Its inverse error function is commonly approximated to two or three digits.
TRANSFORMS = ("SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
PROBIT_RTOL = 1e-2


def _map(dtype: Any, **items: Any) -> dict[Any, Any]:
    """Keys such as `_3` are integers."""
    return {int(key[1:]) if key[0] == "_" else key: np.array(value, dtype) for key, value in items.items()}


class ArrayFeatureExtractor(Family):
    ops = ("ArrayFeatureExtractor",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 4), x2=[3, 0])

    def features(self) -> Iterator[Feature]:
        yield feature("rank 3", x=self.data(2, 3, 4))
        yield feature("repeated indices", x2=[1, 1, 2, 1, 0])
        yield feature("int64 past 2^53", x=2**53 + self.whole(0, 8, 2, 4))


class Binarizer(Family):
    ops = ("Binarizer",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 4), threshold=1)

    def features(self) -> Iterator[Feature]:
        yield feature("threshold at its default", threshold=None)
        yield setting(threshold=-1)
        yield feature("exact ties and infinities", x=floats([1, 1.0000001, INF, -INF]))
        yield feature("rank 3", x=self.data(2, 2, 3))


class CastMap(Family):
    ops = ("CastMap",)

    def everyday(self) -> Use:
        return use(x=_map(np.float32, _5=3, _1=1, _2=2), cast_to="TO_FLOAT")

    def other_uses(self) -> Iterator[Use]:
        yield use(cast_to="TO_INT64")
        yield use(x=_map(object, _4="b", _2="a"), cast_to="TO_STRING")

    def features(self) -> Iterator[Feature]:
        yield setting(cast_to="TO_INT64")
        yield feature("cast_to=TO_STRING", x=_map(object, _4="b", _2="a"), cast_to="TO_STRING")
        yield feature(
            "map_form=SPARSE, with no gap to fill",
            map_form="SPARSE",
            max_map=4,
            x=_map(np.float32, _3=3, _1=1, _2=2, _0=7),
        )


class CategoryMapper(Family):
    ops = ("CategoryMapper",)

    def everyday(self) -> Use:
        return use(x=texts("b", "z", "a"), cats_strings=["a", "b"], cats_int64s=[5, 7])

    def other_uses(self) -> Iterator[Use]:
        yield use(x=integers(7, 0, 5))

    def features(self) -> Iterator[Feature]:
        yield setting(default_int64=9)
        yield feature("integers to text", x=integers(7, 0, 5))
        yield feature("default_string", x=integers(7, 0, 5), default_string="?")
        yield feature("rank 2", x=texts(["a"], ["b"]))


class DictVectorizer(Family):
    ops = ("DictVectorizer",)

    def everyday(self) -> Use:
        return use(x=_map(np.float32, a=4, b=8), string_vocabulary=["a", "c", "b"])

    def other_uses(self) -> Iterator[Use]:
        yield use(x=_map(object, _3="three", _7="seven"), string_vocabulary=None, int64_vocabulary=[7, 3])

    def features(self) -> Iterator[Feature]:
        yield feature(
            "integer keys", x=_map(np.float32, _3=1.5, _7=2.5), string_vocabulary=None, int64_vocabulary=[7, 1, 3]
        )


class FeatureVectorizer(Family):
    ops = ("FeatureVectorizer",)

    def everyday(self) -> Use:
        return use(x=(self.whole(1, 5, 2, 2, dtype=np.float32), floats([5], [6])), inputdimensions=[2, 1])

    def features(self) -> Iterator[Feature]:
        yield feature("one input", x=(self.data(2, 3),), inputdimensions=[3])
        yield feature("rank 1", x=(self.data(2), self.data(1)))


class Imputer(Family):
    ops = ("Imputer",)

    def everyday(self) -> Use:
        return use(x=floats([NAN, 2], [3, NAN]), replaced_value_float=NAN, imputed_value_floats=[7, 8])

    def other_uses(self) -> Iterator[Use]:
        whole = use(x=integers([1, 2], [3, 1]), replaced_value_int64=1, imputed_value_int64s=[7, 8])
        yield whole | use(replaced_value_float=None, imputed_value_floats=None)

    def features(self) -> Iterator[Feature]:
        yield feature("a number to replace", replaced_value_float=2, x=floats([2, 2], [3, NAN]))
        yield feature("replaced_value_float at its default", replaced_value_float=None, x=floats([0, 2], [3, 0]))
        yield feature("one value for all columns", imputed_value_floats=[7])
        yield feature("rank 1", x=floats(NAN, 2))
        yield feature("rank 3", x=floats([[NAN, 2], [3, NAN], [NAN, NAN]]))
        yield Feature("integers", next(self.other_uses()))


class LabelEncoder(Family):
    ops = ("LabelEncoder",)

    def everyday(self) -> Use:
        if self.version == 1:
            return use(x=texts("b", "z", "a"), classes_strings=["a", "b"], default_int64=7)
        return use(x=integers(5, 2, 1), keys_int64s=[1, 5], values_int64s=[3, 8], default_int64=7)

    def mapping(self, source: str, target: str) -> Use:
        lists = {"int64": [1, 5], "float": [0.5, 2.5], "string": ["a", "b"]}
        inputs = {"int64": integers(5, 2, 1), "float": floats(2.5, 1, 0.5), "string": texts("b", "z", "a")}
        default = {f"default_{target}": {"int64": 9, "float": -1.5, "string": "?"}[target]}
        cleared = use(keys_int64s=None, values_int64s=None, default_int64=None)
        return (
            cleared
            | default
            | {"x": inputs[source], f"keys_{source}s": lists[source], f"values_{target}s": lists[target]}
        )

    def tensors(self) -> Use:
        cleared = use(keys_int64s=None, values_int64s=None, default_int64=None)
        return cleared | use(keys_tensor=integers(1, 5), values_tensor=floats(3, 8), default_tensor=floats(-1))

    def other_uses(self) -> Iterator[Use]:
        if self.version == 1:
            yield use(x=integers(1, 7, 0), default_int64=None, default_string="?")
            return
        for source, target in (("string", "int64"), ("float", "int64"), ("int64", "string"), ("int64", "float")):
            yield self.mapping(source, target)
        yield self.tensors()

    def features(self) -> Iterator[Feature]:
        yield feature("default_int64 at its default", default_int64=None)
        if self.version == 1:
            yield Feature("integers to text", next(self.other_uses()))
            return
        for source in ("int64", "float", "string"):
            for target in ("int64", "float", "string"):
                if (source, target) != ("int64", "int64"):
                    yield Feature(f"{source} to {target}", self.mapping(source, target))
        yield feature("rank 2", x=integers([5, 2], [1, 1]))
        yield feature("int64 past 2^53", x=integers(2**53, 2**53 + 1), keys_int64s=[2**53 + 1, 5])
        yield Feature(
            "NaN as a key", self.mapping("float", "int64") | use(x=floats(NAN, 1, 0.5), keys_floats=[0.5, NAN])
        )
        yield Feature("keys and values as tensors", self.tensors())
        if self.version >= 4:
            yield feature("a repeated key", keys_int64s=[1, 5, 1], values_int64s=[3, 8, 4])


class Linear(Family):
    ops = ("LinearClassifier", "LinearRegressor")

    def everyday(self) -> Use:
        given = use(x=floats([1, 3], [-2, -1]), post_transform="NONE")
        if self.op == "LinearRegressor":
            return given | use(coefficients=[1, 2], intercepts=[0.5])
        return given | use(coefficients=[1, 0, 0, 1, -1, -1], intercepts=[0.5, 0, 1], classlabels_ints=[10, 20, 30])

    def other_uses(self) -> Iterator[Use]:
        yield use(classlabels_ints=None, classlabels_strings=["a", "b", "c"])

    def features(self) -> Iterator[Feature]:
        three = use(
            coefficients=[0.25, 0, 0, 0.125, 0, 0.25],
            intercepts=[0.125, 0, 0],
            targets=3 if self.op == "LinearRegressor" else None,
        )
        for transform in TRANSFORMS:
            scores = (
                use(x=floats([1, 3], [2, 1]), rtol=PROBIT_RTOL)
                if transform == "PROBIT"
                else use(x=floats([1, 3], [6, 0]))
            )
            yield feature(f"post_transform={transform}", post_transform=transform, **three, **scores)
        yield feature("no intercepts", intercepts=None)
        yield feature("one row", x=floats([1, 3]))
        if self.op == "LinearRegressor":
            yield Feature("targets=3", three)
            yield feature("post_transform=LOGISTIC with one target", post_transform="LOGISTIC")
        else:
            yield Feature("text labels", next(self.other_uses()))
            yield feature("multi_class=1, which only describes the training", multi_class=1)
            yield feature(
                "two classes",
                coefficients=[1, 0, 0, 1],
                intercepts=[0.5, -2],
                classlabels_ints=[4, 9],
                x=floats([1, 5], [2, 1]),
            )


class Normalizer(Family):
    ops = ("Normalizer",)

    def everyday(self) -> Use:
        return use(x=floats([3, 4], [6, 8]), norm="L2")

    def features(self) -> Iterator[Feature]:
        for norm in ("MAX", "L1", "L2"):
            yield feature(f"norm={norm} with negative numbers", norm=norm, x=floats([-8, 2, 1], [1, -3, 4]))
            yield feature(f"norm={norm} with a row of zeros", norm=norm, x=floats([0, 0], [1, 3]))
            yield feature(f"norm={norm} at rank 1", norm=norm, x=floats(1, 3, 4))


class OneHotEncoder(Family):
    ops = ("OneHotEncoder",)

    def everyday(self) -> Use:
        return use(x=integers([6], [1], [4]), cats_int64s=[4, 6], zeros=1)

    def other_uses(self) -> Iterator[Use]:
        yield use(x=texts(["c"], ["a"]), cats_int64s=None, cats_strings=["a", "b", "c"])

    def features(self) -> Iterator[Feature]:
        yield Feature("text", next(self.other_uses()))
        yield feature("zeros=0, where every category is known", zeros=0, x=integers(6, 4))
        yield feature("categories out of order, and negative", cats_int64s=[6, -1, 4], x=integers(-1, 4, 6))
        yield feature("floats", x=floats([6, 4], [1, 4]))


class Scaler(Family):
    ops = ("Scaler",)

    def everyday(self) -> Use:
        return use(x=floats([3, 4], [0, 1]), offset=[1, 2], scale=[0.5, 3])

    def features(self) -> Iterator[Feature]:
        yield feature("one offset and scale for all columns", offset=[1], scale=[0.5])
        yield feature("rank 1", x=floats(3, 4))
        yield feature("NaN and infinities", x=floats([NAN, INF], [-INF, 1]))


class SupportVectors(Family):
    """The specification gives no formulas; these are libsvm's, which onnx's evaluator follows.

    `prob_a` and `prob_b` have no case: implementations couple their probabilities in different ways.
    """

    ops = ("SVMClassifier", "SVMRegressor")

    def everyday(self) -> Use:
        given = use(x=floats([3, 1], [-2, -3]), kernel_type="RBF", kernel_params=[0.125, 0, 3])
        if self.op == "SVMRegressor":
            return given | use(n_supports=2, support_vectors=[1, 0, 1, 1], coefficients=[2, -1], rho=[0.5])
        vectors = use(
            support_vectors=[2, 0, 0, 1, -1, -2], vectors_per_class=[1, 1, 1], coefficients=[1, -1, -1, 1, 1, -1]
        )
        return given | vectors | use(rho=[0.125, 0.125, 0.125], classlabels_ints=[10, 20, 30])

    def other_uses(self) -> Iterator[Use]:
        yield use(classlabels_ints=None, classlabels_strings=["a", "b", "c"])

    def features(self) -> Iterator[Feature]:
        yield setting(kernel_type="LINEAR")
        yield feature("kernel_type=POLY", kernel_type="POLY", kernel_params=[0.5, 1, 2])
        yield feature("kernel_type=SIGMOID", kernel_type="SIGMOID", kernel_params=[0.25, 0.5, 0])
        yield setting(post_transform="LOGISTIC")
        if self.op == "SVMRegressor":
            yield feature("one_class=1", one_class=1, rho=[-0.25])
        else:
            yield Feature("text labels", next(self.other_uses()))


class ZipMap(Family):
    ops = ("ZipMap",)

    def everyday(self) -> Use:
        return use(x=self.data(2, 3), classlabels_int64s=[10, 30, 20])

    def features(self) -> Iterator[Feature]:
        yield feature("text labels", classlabels_int64s=None, classlabels_strings=["b", "a", "c"])
        yield feature("one row", x=self.data(1, 3))
