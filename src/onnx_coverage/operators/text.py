"""Operators on strings."""

from collections.abc import Iterator

import numpy as np

from .family import Family, Feature, feature, integers, setting, texts, use
from .use import Use


class StringConcat(Family):
    ops = ("StringConcat",)

    def everyday(self) -> Use:
        return use(x=texts("ab", "c"), x2=texts("d", "ef"))

    def features(self) -> Iterator[Feature]:
        yield feature("broadcasting both inputs", x=texts(["a"], ["b"], ["c"]))
        yield feature("scalars", x=np.array("a", object), x2=np.array("b", object))
        yield feature("an empty tensor", x=texts(), x2=texts())
        yield feature("empty strings and other scripts", x=texts("", "日本"), x2=texts("é", ""))


class StringSplit(Family):
    ops = ("StringSplit",)

    def everyday(self) -> Use:
        return use(x=texts("a,b,c", "d,e"), delimiter=",")

    def features(self) -> Iterator[Feature]:
        spaced = use(x=texts("  a  b c ", "d"))
        yield setting(maxsplit=1)
        yield feature("consecutive delimiters", x=texts(",a,,b,", "c"))
        yield feature("a delimiter of two characters", delimiter="--", x=texts("a--b-c", "d----e"))
        yield feature("no delimiter", delimiter=None, **spaced)
        yield feature("no delimiter, with tabs and line breaks", delimiter=None, x=texts("a\tb\nc", "d"))
        yield feature("an empty delimiter", delimiter="", **spaced)
        yield feature("no delimiter, with maxsplit=1", delimiter=None, maxsplit=1, x=texts("  a  b c", "d"))
        yield feature("rank 2", x=texts(["a,b", "c"], ["d", "e,f,g"]))
        yield feature("other scripts", delimiter="、", x=texts("日本、語", "é"))


class RegexFullMatch(Family):
    ops = ("RegexFullMatch",)

    def everyday(self) -> Use:
        return use(x=texts("ab1", "ab", "xab1"), pattern="ab[0-9]+")

    def features(self) -> Iterator[Feature]:
        yield feature("alternatives, of which the first matches only a part", pattern="a|ab")
        yield feature("empty strings and other scripts", pattern=".?", x=texts("", "é", "日本"))
        yield feature("rank 2", x=texts(["ab1"], ["b"]))
        yield feature("an empty tensor", x=texts())


class StringNormalizer(Family):
    ops = ("StringNormalizer",)

    def everyday(self) -> Use:
        """Changing case needs a locale, which a machine may lack."""
        return use(x=texts("The", "cat", "the", "Mat"), stopwords=["the"], is_case_sensitive=1, locale="C")

    def features(self) -> Iterator[Feature]:
        yield setting(case_change_action="LOWER")
        yield setting(case_change_action="UPPER")
        yield feature(
            "is_case_sensitive=0, with case_change_action=LOWER", is_case_sensitive=0, case_change_action="LOWER"
        )
        yield setting(is_case_sensitive=0)
        yield feature("no stopwords", stopwords=None)
        yield feature("rank 2", x=texts(["the", "cat"]))
        yield feature("nothing but stopwords", x=texts("the", "the"))
        yield feature("nothing but stopwords, at rank 2", x=texts(["the", "the"]))


class TfIdfVectorizer(Family):
    ops = ("TfIdfVectorizer",)

    def everyday(self) -> Use:
        pool = use(pool_int64s=[2, 3, 5, 2, 3, 3, 5], ngram_counts=[0, 3], ngram_indexes=[0, 1, 2, 3, 4])
        return (
            use(x=integers(2, 3, 2, 7, 3, 5, 3), mode="TF", min_gram_length=1, max_gram_length=2, max_skip_count=0)
            | pool
        )

    def other_uses(self) -> Iterator[Use]:
        yield use(x=texts(*"bcbgcec"), pool_int64s=None, pool_strings=list("bcebcce"))

    def features(self) -> Iterator[Feature]:
        weights = [0.5, 2, 3, 0.25, 4]
        yield setting(min_gram_length=2)
        yield setting(max_gram_length=1)
        yield setting(max_skip_count=2)
        yield setting(mode="IDF")
        yield feature("mode=IDF with weights", mode="IDF", weights=weights)
        yield feature("mode=TFIDF with weights", mode="TFIDF", weights=weights)
        yield feature("ngram_indexes out of order", ngram_indexes=[4, 2, 0, 1, 3])
        yield feature(
            "ngram_indexes out of order, with weights", ngram_indexes=[4, 2, 0, 1, 3], mode="TFIDF", weights=weights
        )
        yield feature("a batch", x=integers([2, 3, 2], [3, 5, 5]))
        yield Feature("text", next(self.other_uses()))
