"""No text overlaps or leaves the page, and names stay text."""

from datetime import date

import numpy as np
import pytest

import lsm_duck
from lsm_duck.core.text import CONTROLS_MEANING
from lsm_duck.core.variables import FLUXES
from lsm_duck.reporting.figures.canvas import Sheet, Spacing, in_rows, text_width, wrap
from lsm_duck.reporting.figures.kinds import KINDS
from lsm_duck.reporting.figures.styles import series_styles
from tests.support.experiment import Experiment
from tests.support.figures import (
    CLIMBING,
    HIDDEN,
    LONG,
    MARKUP,
    MATHS,
    drawn,
    layout_faults,
    sheets,
    squeezed,
    words,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
OF_SITE = [name for name, kind in KINDS.items() if kind.subject == "site"]
OF_MODELS = [
    "fingerprints",
    "by_driver",
    "error_budget",
    "inmv",
    "ranks",
    "metric_ranks",
    "metric_matrix",
]
SWEEPS = [
    "cluster_sweep", "variable_sweep", "lag_sweep", "correlations", "ensemble_ranks",
    "ensemble_metrics",
]  # fmt: skip
# By default, and at the least width in mm.
WIDTHS = (None, 75)


def tidy_words(sheet):
    for mm in WIDTHS[::-1]:
        figure, boxes = drawn(sheet, mm)
        assert layout_faults(figure, boxes) == [], f"at a width of {mm}"
        assert min(text.get_size() for text, _ in boxes) >= 7
    return words(boxes)


@pytest.mark.parametrize("name", OF_MODELS + OF_SITE)
def test_every_name_is_shown_whole_and_nothing_overlaps(experiment, name):
    sites = experiment.sites[:1] * (name in OF_SITE)
    found = sheets(experiment.lake, name, sites=sites, fluxes=["Qle", "NEE"])
    text = tidy_words(list(found.values())[-1])
    for model in (MARKUP, MATHS, HIDDEN, CLIMBING, LONG):
        assert squeezed(model) in text


def test_overlaid_figures_are_tidy(experiment):
    options = {"sites": experiment.sites[0], "fluxes": "NEE", "overlay": True}
    for sheet in sheets(experiment.lake, ["inmv", "time_series"], **options).values():
        assert squeezed(LONG) in tidy_words(sheet)


def test_the_other_figures_are_tidy(experiment):
    for sheet in sheets(
        experiment.lake, ["contributing_sites", "data_quality"], fluxes="Qh"
    ).values():
        tidy_words(sheet)
    (sheet,) = sheets(experiment.lake, (), compare=(MARKUP, LONG)).values()
    assert tidy_words(sheet).count("noresult") == 2 * 3, "two NEE columns of three pairs"


def test_a_missing_flux_and_a_missing_driver_are_shown_as_missing(experiment):
    found = sheets(experiment.lake, "fingerprints")
    assert "noresult" not in words(drawn(found["fingerprints_Qle"])[1])
    text = words(drawn(found["fingerprints_NEE"])[1])
    assert text.count("noresult") == 3
    assert "n/a" in text


def test_filtered_scores_come_with_their_controls(experiment):
    (sheet,) = sheets(experiment.lake, "inmv", models=LONG, fluxes="Qle").values()
    text = tidy_words(sheet)
    ((alone,),) = experiment.rows(
        f"select max(alone_pct) from controls where model = '{LONG}' and flux = 'Qle'"
    )
    for part in ("like for like", "shuffled", "held out", f"{alone:.0f} % alone", CONTROLS_MEANING):
        assert squeezed(part) in text
    assert "lrf80" in text and "lrf95" not in text
    assert text.count("noresult") == 1, "the filter that keeps nothing"


def test_a_model_that_lacks_a_site_is_said_to_cover_less(experiment):
    (sheet,) = sheets(experiment.lake, "inmv", models=[LONG, MATHS], fluxes="Qle").values()
    assert f"{MATHS} covers only 67 % of the towers' timesteps." in sheet.caption
    assert LONG not in sheet.caption


def test_a_single_day_is_tidy(experiment):
    day = date(2010, 1, 20)
    found = sheets(experiment.lake, (), sites=experiment.sites[0], models=LONG, start=day, end=day)
    assert len(found) == len(OF_SITE)
    for sheet in found.values():
        assert "48timesteps" in tidy_words(sheet)


def test_many_models_at_one_site_with_one_that_blew_up_and_one_that_is_constant(tmp_path):
    made = Experiment(tmp_path, sites=1, days=14)
    (site,) = made.sites
    for index in range(14):
        made.add_model(f"model{index}", 0.5 + index / 10)
    made.runs["lsm"][site]["Qle"][200:220] = -4e6
    made.runs["other"][site]["Qle"][:] = 50
    for model in ("lsm", "other"):
        path = made.catalog["models"][model]
        made.catalog["models"][model] = {"path": path, "confirm": ["Qle values", "Qle size"]}
    made.catalog["analysis"] |= {"fluxes": ["Qle"], "pairs": [["Tair", "VPD"]], "thresholds": [95]}
    made.write().build(jobs=1)
    found = sheets(
        made.lake, ["fingerprints", "inmv", "error_budget", "ranks", "density", "taylor"]
    )
    texts = {name: tidy_words(sheet) for name, sheet in found.items()}
    assert all("model13" in text for text in texts.values())
    assert (
        squeezed("For Qle, these lie beyond 3 and are not drawn: lsm.") in texts[f"taylor_{site}"]
    )


def test_every_flux_is_drawn_though_towers_and_models_lack_some(tmp_path):
    made = Experiment(tmp_path, sites=2, days=10)
    made.add_fluxes()
    site = made.sites[0]
    del made.observed[site]["SWup"]
    for fluxes in made.runs["other"].values():
        del fluxes["GPP"]
    made.catalog["analysis"] |= {"fluxes": list(FLUXES), "pairs": [["Tair", "VPD"]]}
    made.write().build(jobs=1)

    per_flux = sheets(made.lake, ["fingerprints", "mean_error", "by_driver", "inmv"])
    assert len(per_flux) == 4 * len(FLUXES)
    assert "µmol/m²/s" in tidy_words(per_flux["mean_error_Reco"])
    assert "other has no result." in per_flux["by_driver_GPP"].caption
    names = ["ranks", "metric_matrix", "error_budget", "diurnal_cycle", "difference"]
    together = sheets(made.lake, names, sites=site, compare=("lsm", "other"))
    for sheet in together.values():
        text = tidy_words(sheet)
        assert all(flux in text for flux in FLUXES)
    caption = together[f"diurnal_cycle_{site}"].caption
    assert "every model, lacks SWup here. other has no GPP here." in caption


def test_a_state_and_a_derived_driver_are_axes(tmp_path):
    made = Experiment(tmp_path, sites=2, days=10)
    for site, run in made.runs["lsm"].items():
        run["moisture"] = np.linspace(0.1, 0.4, len(made.weather[site]["Tair"]))
    path = made.catalog["models"]["lsm"]
    made.catalog["models"]["lsm"] = {"path": path, "states": {"top_soil_moisture": "moisture"}}
    pairs = [["hour", "top_soil_moisture"], ["Tair", "days_since_rain"]]
    made.catalog["analysis"] |= {"fluxes": ["Qle"], "pairs": pairs}
    made.write().build("fingerprints", jobs=1)
    grid, curves = sheets(made.lake, ["fingerprints", "by_driver"]).values()
    text = tidy_words(grid)
    assert "days_since_rain(days)" in text and "top_soil_moisture" in text
    assert text.count("noresult") == 1, "`other` has no such state"
    assert "otherhasnoresultforhourortop_soil_moisture." in tidy_words(curves)


def test_a_condition_is_tidy(experiment):
    (sheet,) = sheets(experiment.lake, "condition", models=CLIMBING, fluxes="Qle").values()
    assert squeezed(f"condition 1 of {CLIMBING}'s Qle") in tidy_words(sheet)


def test_the_experiments_figures_are_tidy(tmp_path):
    made = Experiment(tmp_path, sites=3, days=40).write()
    wanted = ["clusters", "variables", "lags", "correlations", "ensemble"]
    lsm_duck.predictability(made.path, None, wanted, jobs=1, progress=False)
    texts = {name: tidy_words(sheet) for name, sheet in sheets(made.lake, SWEEPS).items()}
    assert list(texts) == SWEEPS
    assert "STHX_km27" in texts["variable_sweep"]
    assert "couldnotbetrained" in texts["lag_sweep"], "40 days hold no window of 180"
    ((correlation,),) = made.rows("select correlation from correlations where x = 'S' and y = 'Qh'")
    assert f"{correlation:.2f}" in texts["correlations"]


def test_the_check_sees_overlapping_and_clipped_text():
    def draw(canvas):
        canvas.rows(["one"], Spacing(0, 0, 1, 1, 1))
        for x, text in ((1, "under"), (1.1, "over"), (canvas.width - 0.1, "outside")):
            canvas.text(x, canvas.y, text)

    assert layout_faults(*drawn(Sheet((), "Title", "", draw))) == ["outside", ("under", "over")]


def test_wrapping_loses_nothing_and_fits():
    generator = np.random.default_rng(0)
    for _ in range(200):
        name = "".join(generator.choice(list("Wil_- m$<"), generator.integers(1, 100)))
        width = generator.uniform(0.5, 3)
        wrapped = wrap(name, width)
        assert squeezed(wrapped) == squeezed(name)
        assert all(text_width(line.rstrip()) <= width + 1e-9 for line in wrapped.split("\n"))


def test_rows_are_even():
    assert [len(row) for row in in_rows(range(15), 14)] == [8, 7]


def test_forty_models_differ_in_more_than_their_dashes():
    styles = series_styles([str(index) for index in range(40)]).values()
    assert len({(style["color"], style["marker"]) for style in styles}) == 40
