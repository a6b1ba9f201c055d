"""A table of a report, and the scores in it: percentages for people, fractions for programs."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fpad_bench.metrics.intervals import Estimate

Rows = list[dict[str, Any]]
#: What people see above a column that programs know by a shorter name.
HEADINGS = {"over": "averaged over"}


class Score(msgspec.Struct, frozen=True, omit_defaults=True):
    """A fraction, with its sample standard deviation and its 95% interval where they are known."""

    value: float
    sd: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, values: Iterable[float]) -> "Score":
        array = np.fromiter(values, float)
        return cls(float(array.mean()), float(array.std(ddof=1)) if len(array) > 1 else None)


class Marked(msgspec.Struct, frozen=True):
    """A score as a paper prints it: in bold, or with a sign that the caption explains."""

    score: Score
    bold: bool = False
    sign: str = ""


class ReportTable(NamedTuple):
    """`name` is its path in the report, without a suffix. Rows may leave columns out.

    `wide` lays the same scores out for people. Its keys are tuples, with a heading for each line
    of the header. In LaTeX, a `compact` table has its intervals under the scores, and its notes
    in the caption.
    """

    name: str
    title: str
    caption: str
    rows: Rows
    wide: Sequence[dict[Any, Any]] = ()
    compact: bool = False
    #: The works that its figures come from.
    sources: Sequence[str] = ()

    @property
    def cited_caption(self) -> str:
        sources = "; ".join(one.rstrip(".") for one in self.sources)
        return f"{self.caption} Sources: {sources}" if sources else self.caption

    def grid(self) -> tuple[list[tuple[str, ...]], list[list[Any]]]:
        """The headings and the values that people see. A column without values is left out."""
        rows = self.wide or [{(name,): value for name, value in row.items()} for row in self.rows]
        every = dict.fromkeys(heading for row in rows for heading in row)
        headings = [one for one in every if any(shown(row.get(one)) for row in rows)]
        plain = [tuple(HEADINGS.get(line, line) for line in one) for one in headings]
        return plain, [[row.get(heading) for heading in headings] for row in rows]


def is_best(score: Score, rivals: Collection[Score]) -> bool:
    """Scores that print alike share the lead. One without a rival is not marked."""
    return len(rivals) > 1 and percent(score.value) == percent(max(one.value for one in rivals))


def is_numeric(values: Iterable[object]) -> bool:
    return not any(isinstance(value, str) for value in values)


def shown(value: object) -> str:
    if isinstance(value, Marked):
        return shown(value.score) + value.sign
    if isinstance(value, Score | Estimate):
        return " ".join(filter(None, (percent(value.value), *uncertainty(value))))
    if isinstance(value, float):
        return f"{value:.3g}"
    return "" if value is None else one_line(str(value))


def uncertainty(score: Score | Estimate) -> tuple[str, str]:
    """The texts of the standard deviation and the interval, each empty if it is not known."""
    sd, low, high = getattr(score, "sd", None), score.low, score.high
    write = _never_zero if isinstance(score, Estimate) and score.significant else percent
    return (
        "" if sd is None else f"± {percent(sd)}",
        "" if low is None or high is None else f"[{write(low)}, {write(high)}]",
    )


def _never_zero(fraction: float) -> str:
    """An interval that leaves out 0 must not seem to reach it."""
    if percent(abs(fraction)) != "0.0":
        return percent(fraction)
    return np.format_float_positional(100 * fraction, 1, fractional=False).replace("-", "−")


def percent(fraction: float) -> str:
    return f"{100 * fraction:z.1f}".replace("-", "−")


def one_line(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)
