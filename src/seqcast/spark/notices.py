"""Repairs and refusals from all the executors, added up on the driver."""

import re
from collections.abc import Iterable, Iterator

from pyspark import AccumulatorParam, SparkContext

MOST_KINDS = 50
_COUNTED = re.compile(r"(?:([\d,]+) )?(.*)", re.DOTALL)
_PARTICULARS = re.compile(r"(such as|the first).*?(: |$)|\d[\d,]*|s\b", re.DOTALL)

type Counts = dict[str, tuple[int, str]]
"""For each kind of notice, its count (0 if it has none) and the words of one of them."""


class _Sum(AccumulatorParam[Counts]):
    def zero(self, value: Counts) -> Counts:
        return {}

    def addInPlace(self, value1: Counts, value2: Counts) -> Counts:
        for kind, (count, words) in value2.items():
            if kind not in value1 and len(value1) >= MOST_KINDS:
                kind, count, words = "", 1, "further notices are not shown."
            before, earlier = value1.get(kind, (0, words))
            value1[kind] = (before + count, words if count > before else earlier)
        return value1


class Notices:
    """Sentences that fill in as Spark computes the frame. Computing it twice counts twice."""

    def __init__(self, context: SparkContext) -> None:
        self._counts = context.accumulator(dict[str, tuple[int, str]](), _Sum())

    def add(self, sentences: Iterable[object]) -> None:
        for match in filter(None, map(_COUNTED.match, map(str, sentences))):
            count, words = int((match[1] or "0").replace(",", "")), match[2]
            self._counts.add({_PARTICULARS.sub("", words)[:100]: (count, words)})

    def __iter__(self) -> Iterator[str]:
        for _, (count, words) in sorted(self._counts.value.items()):
            yield f"{count:,} {words}" if count else words
