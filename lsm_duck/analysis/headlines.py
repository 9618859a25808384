"""A lake's or bundle's verdicts in words."""

from typing import NamedTuple

from lsm_duck.lake.reader import Lake
from lsm_duck.metrics.verdicts import (
    Estimate,
    Term,
    heavy_terms,
    heavy_words,
    verdict_words,
)

Key = tuple[str, str]


class Headline(NamedTuple):
    """One evaluated model and flux."""

    # By benchmark, in the catalog's order: the verdict, and a sentence with its figures.
    verdicts: dict[str, str]
    words: dict[str, str]
    # A sentence that names the sites and metrics that carry iNMV, where a few do.
    carried: str
    # By benchmark. A lake of the first release has none.
    won_pct: dict[str, float]


def read_headlines(lake: Lake) -> dict[Key, Headline]:
    """By model and flux. It is empty if the lake has no `head_to_head`."""
    if "head_to_head" not in lake.tables:
        return {}
    terms: dict[Key, list[Term]] = {}
    with lake.connect({"head_to_head", "score_terms"} & {*lake.tables}) as connection:
        rows = connection.execute(
            "select model, flux, benchmark, verdict, difference, difference_low, difference_high, "
            "won_pct, won_low, won_high from head_to_head order by list_position(?, benchmark)",
            [lake.roles["benchmarks"]],
        ).fetchall()
        if "score_terms" in lake.tables:
            query = "select model, flux, site, metric, term from score_terms"
            for model, flux, *term in connection.sql(query).fetchall():
                terms.setdefault((model, flux), []).append(Term(*term))
    headlines: dict[Key, Headline] = {}
    leans: dict[Key, float] = {}
    for model, flux, benchmark, verdict, *figures in rows:
        difference = Estimate(*figures[:3])
        won = None if figures[3] is None else Estimate(*figures[3:])
        own = headlines.setdefault((model, flux), Headline({}, {}, "", {}))
        own.verdicts[benchmark] = verdict
        own.words[benchmark] = verdict_words(model, benchmark, verdict, difference, won)
        if won:
            own.won_pct[benchmark] = won.value
        if verdict == "mixed":
            leans[model, flux] = difference.value
    return {
        key: own._replace(carried=heavy_words(heavy_terms(all_terms, leans.get(key, 0)), all_terms))
        for key, own in headlines.items()
        for all_terms in [terms.get(key, [])]
    }
