"""Whether one model beats another, from iNMV (by how much) and the share won (how often)."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import NamedTuple

import polars as pl

from lsm_duck.core.text import number
from lsm_duck.metrics.definitions import METRICS

# Each verdict, as it reads between the two models' names.
VERDICTS = {
    "beats": "beats",
    "mixed": "has mixed results against",
    "unclear": "cannot be told from",
    "loses": "loses to",
}
# A few terms are one in twenty, and at most five. They carry a mean if leaving them out moves it
# by a third, and by a quarter of the benchmarks' span.
MOST_HEAVY, TERMS_PER_HEAVY = 5, 20
HEAVY_SHARE, HEAVY_SHIFT = 1 / 3, 0.25


@dataclass(frozen=True)
class Estimate:
    """A value and its 95 % interval, whose ends are None or NaN where there is none."""

    value: float
    low: float | None = None
    high: float | None = None
    # Whether "sites" or "weeks" were resampled, and how many, where that is known.
    resampled: str | None = None
    blocks: int | None = None

    def lean(self, even: float) -> int:
        """1 above `even`, -1 below it, and 0 on it."""
        return int(self.value > even) - int(self.value < even)

    def is_sure(self, even: float) -> bool:
        """Whether the whole interval lies on the value's side of `even`."""
        ends = self.low, self.high
        return all(end is not None and (end - even) * self.lean(even) > 0 for end in ends)

    def sign(self, negligible: float) -> int:
        """1 or -1 if it is surely above or below zero, by more than `negligible`; otherwise 0."""
        return self.lean(0) * (self.is_sure(0) and abs(self.value) > negligible)

    def words(self, digits: int) -> str:
        """The interval in brackets, after a space."""
        if self.low is None or self.high is None or not self.low <= self.high:
            return ""
        return f" ({number(self.low, digits)} to {number(self.high, digits)})"


class Term(NamedTuple):
    site: str
    metric: str
    term: float


def won(own: pl.Expr, rival: pl.Expr) -> pl.Expr:
    """100 where `own` is the lower term and 50 for a tie, so that the mean is the share won."""
    return 50.0 + 50.0 * (rival - own).sign()


def disagree(difference: Estimate, won: Estimate) -> bool:
    return difference.lean(0) * won.lean(50) > 0


def verdict(difference: Estimate, won: Estimate) -> str:
    """`difference` is the model's iNMV less its rival's, and `won` is its share won in per cent."""
    if not (difference.is_sure(0) or won.is_sure(50)):
        return "unclear"
    if disagree(difference, won):
        return "mixed"
    return "beats" if won.lean(50) > difference.lean(0) else "loses"


def verdict_words(
    model: str, rival: str, verdict: str, difference: Estimate, won: Estimate | None
) -> str:
    """One sentence. A lake from before the share won has no `won`."""
    opening = f"{model} {VERDICTS[verdict]} {rival}:"
    way = ("the same", "higher", "lower")[difference.lean(0)]
    # The interval is that of the size, since the sentence says which way.
    size = difference
    if difference.value < 0:
        size = Estimate(-size.value, size.high and -size.high, size.low and -size.low)
    by = f" by {number(size.value)}" if size.value else ""
    inmv = f"its iNMV is {way}{by}{size.words(2)}"
    if won is None:
        return f"{opening} {inmv}."
    often = f"it is better in {number(won.value, 0, ' %')}{won.words(0)} of sites and metrics"
    return f"{opening} {often}, {'but' if disagree(difference, won) else 'and'} {inmv}."


def heavy_terms(terms: Sequence[Term], lean: float = 0) -> list[Term]:
    """The few terms that carry the mean, the heaviest first, or none.

    With a `lean`, they are those farthest in its direction, whether or not they carry the mean.
    """
    if len(terms) < 2:
        return []
    values = [each.term for each in terms]
    mean = fmean(values)
    is_high = (lean or mean - median(values)) >= 0
    ordered = sorted(terms, key=lambda each: each.term, reverse=is_high)
    few = min(MOST_HEAVY, max(1, len(terms) // TERMS_PER_HEAVY))
    shift = abs(mean - fmean(each.term for each in ordered[few:]))
    return ordered[:few] if lean or shift >= max(HEAVY_SHARE * abs(mean), HEAVY_SHIFT) else []


def heavy_words(heavy: Sequence[Term], terms: Sequence[Term], mean: str = "iNMV") -> str:
    """One sentence that names the `heavy` ones among the terms of `mean`, if there are any."""
    if not heavy:
        return ""
    named = ", ".join(
        f"{number(term, 1)} for {label.lower() if label.istitle() else label} at {site}"
        for site, metric, term in heavy
        for label in [METRICS[metric].label]
    )
    rest = fmean(each.term for each in terms if each not in heavy)
    return (
        f"Without {len(heavy)} of its {len(terms):,} terms, {mean} would be {number(rest)}, "
        f"not {number(fmean(each.term for each in terms))}. {'They are' if heavy[1:] else 'It is'} "
        f"{named}."
    )
