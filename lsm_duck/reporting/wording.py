"""The sentences that captions and the report share. Their reader may not have the manual."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from lsm_duck.analysis.selections import loss_ratio_filter
from lsm_duck.core.text import counted
from lsm_duck.diagnosis.phrases import amount
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.templates import render_user_query

INMV_MEANING = (
    "iNMV is the independent normalised metric value. It puts seven metrics at every site on a "
    "scale from the best benchmark (0) to the worst (1), and averages them, so lower is better."
)
METRICS_MEANING = (
    "NME is the normalised mean error: 0 is perfect, and 1 is no better than the tower's mean. "
    "RMSE is the root mean square error. SD difference is the gap between the model's and the "
    "tower's standard deviations, as a share of the tower's. Overlap is the area that their "
    "distributions share."
)
CELL_MEANING = (
    "A cell is one kind of weather: a narrow range of every driver at once. A timestep that is "
    "alone in its cell is kept or dropped by its own error."
)
STATE_MEANING = (
    "is a state of the model. It moves with the model's errors, so it says where to look, not why."
)


def loss_meaning(best: Sequence[str]) -> str:
    return (
        "A timestep is a loss if the model's error is larger than that of every best empirical "
        f"model ({', '.join(best)}). The loss ratio is the share of timesteps that are losses. "
        f"An equally good, independent model would lose {100 / (len(best) + 1):.0f} %."
    )


def excess_meaning(error: str, best: Sequence[str]) -> str:
    return (
        f"The excess is the model's {error} error minus the mean of those of the best empirical "
        f"models ({', '.join(best)})."
    )


def filter_meanings(lake: Lake, users: Mapping[str, str]) -> dict[str, str]:
    """By filter, the words that follow its name. `users` has the SQL of the catalog's filters."""
    weather = {
        name: render_user_query(f"{{{{ {name}() }}}}", lake.grid, {})
        for name in ("daytime", "windy")
    }
    return {
        "none": "keeps every timestep",
        **{
            loss_ratio_filter(at).filter: f"drops cells with a loss ratio of {at} % or more"
            for at in sorted(lake.provenance["analysis"]["thresholds"], reverse=True)
        },
        "physical": "keeps physically possible humidity",
        **{name: f"keeps {sql}" for name, sql in {**weather, **users}.items()},
    }


def condition_sentences(conditions: pl.DataFrame, rank: int) -> str:
    """What one condition holds. `conditions` has all those of its model and flux."""
    row = conditions.filter(rank=rank).row(0, named=True)
    share = "less than 0.1" if row["timesteps_pct"] < 0.1 else f"{row['timesteps_pct']:.1f}"
    sites = counted(row["n_sites"], "site")
    text = f"It covers {share} % of the timesteps, at {sites}"
    # The shares come to 100 % however small the excess, if the model is ahead everywhere else.
    if conditions["excess_pct"].sum() > 100 - 1e-6:
        outside = "it" if len(conditions) == 1 else f"all {len(conditions)} conditions"
        text += f". Outside {outside}, the model has no excess on average"
    else:
        text += f", and holds {row['excess_pct']:.0f} % of the excess"
        text += ", beyond what earlier conditions hold" * (rank > 1)
    own, best = (amount(row[key], row["flux"], "+") for key in ("mean_error", "best_mean_error"))
    text += (
        f". Within it, the model's mean error is {own}, against {best} for the best models, and "
        f"it loses to all of them in {row['loss_ratio']:.0f} % of the timesteps."
    )
    if row["confirmed_on"] == "weeks":
        text += (
            " The condition was confirmed on other weeks only, since few sites have much of it. "
            "The cause may lie with those sites, and not with the weather."
        )
    return with_minus_signs(text)


def with_minus_signs(text: str) -> str:
    """A terminal's sentences have hyphens for them."""
    return re.sub(r"(?<=[ (])-(?=\d)", "−", text)
