import numpy as np
import pytest

from lsm_duck import UserError
from tests.support.experiment import Experiment
from tests.support.oracle import Oracle

ODD_NAMES = ["<b>x</b> 'y' \"z\"", "../up/..", "null", "001", "a=b%20c*[d]", "{{ 7 }}; --", "é 雨"]


@pytest.fixture
def experiment(tmp_path, in_process):
    return Experiment(tmp_path)


def test_measured_timesteps_alone_can_be_scored(experiment):
    for fluxes in experiment.observed.values():
        fluxes["Qle_qc"] = np.arange(len(fluxes["Qle"])) % 8 // 7
    experiment.catalog["analysis"]["timesteps"] = "measured"
    experiment.write().build("scores")
    for fluxes in experiment.observed.values():
        fluxes["Qle"][fluxes["Qle_qc"] == 1] = np.nan
    found = experiment.rows(
        "select inmv from scores where (model, flux, filter) = ('lsm', 'Qle', 'lrf50')"
    )
    assert found[0][0] == pytest.approx(Oracle(experiment, "Qle").score("lsm", "lrf50")[0])
    counts = "select count(*) from errors where model = 'lsm' and flux[1] = 'Q' group by flux"
    assert experiment.rows(f"{counts} order by flux") == [(5 * 1344,), (5 * 1176,)]


def test_drivers_limits_pairs_and_thresholds(experiment):
    experiment.catalog["analysis"] |= {
        "bins": 4,
        "drivers": ["RH", "Wind", "LAI"],
        "limits": {"RH": "data", "Wind": [2, 6]},
        "pairs": [["RH", "Wind"], ["Wind", "LAI"]],
        "thresholds": [40],
    }
    experiment.write().build("scores", "fingerprints")
    humidity, wind = (
        np.concatenate([w[n] for w in experiment.weather.values()]) for n in ("RH", "Wind")
    )
    edges = "select min(x_low), max(x_high), sum(n) from fingerprints"
    edges += " where model = 'lsm' and flux = 'Qh'"
    assert experiment.rows(f"{edges} group by x_variable order by x_variable") == [
        (humidity.min(), pytest.approx(humidity.max()), len(wind)),
        (2, 6, len(wind)),
    ]
    calm = "select sum(n) from loss_cells where model = 'lsm' and flux = 'Qh' and Wind_bin = 0"
    assert experiment.rows(calm) == [((wind < 3).sum(),)]
    assert experiment.rows("select distinct filter from scores where filter like 'lrf%'") == [
        ("lrf40",)
    ]
    clamped = experiment.rows("select message from findings where variable = 'Wind'")
    assert (
        sum(int(m.split()[0].replace(",", "")) for (m,) in clamped)
        == ((wind < 2) | (wind > 6)).sum()
    )


@pytest.mark.parametrize(
    ("emptied", "filters", "scores", "fingerprints"),
    [
        (["best"], 4, True, False),
        (["benchmarks"], 6, False, True),
        (["best", "benchmarks"], 4, False, False),
    ],
)
def test_an_empty_role_leaves_what_does_not_need_it(
    experiment, emptied, filters, scores, fingerprints
):
    experiment.catalog |= {role: [] for role in emptied}
    experiment.write().build()
    assert experiment.rows(
        "select (select count(distinct filter) from metrics), exists (from scores), "
        "exists (from fingerprints), exists (from loss_cells), exists (from errors where is_loss)"
    ) == [(filters, scores, fingerprints, fingerprints, fingerprints)]


def test_one_driver_gives_cells_but_no_fingerprints(experiment):
    experiment.catalog["analysis"]["drivers"] = ["SWdown"]
    experiment.write().build()
    assert experiment.rows("select max(cell) < 12, exists (from fingerprints) from loss_cells") == [
        (True, False)
    ]


def test_a_pair_cannot_be_counted_twice(experiment):
    experiment.catalog["analysis"]["pairs"] = [["VPD", "Wind"], ["Wind", "VPD"]]
    with pytest.raises(UserError, match="both ways round"):
        experiment.build()


def test_towers_alone_can_be_built(experiment):
    experiment.catalog |= {"benchmarks": [], "best": [], "models": {}}
    experiment.write().build("observations")
    experiment.build()
    assert experiment.rows(
        "select (select count(*) from observations), (select count(*) from errors)"
    ) == [(6720, 0)]


def test_a_filter_that_keeps_nothing_has_a_score_without_a_value(experiment):
    experiment.catalog["filters"] = {"never": "Tair > 400"}
    experiment.write().build()
    query = "select distinct inmv, removed_pct, n_sites from {} where filter = 'never'"
    assert experiment.rows(query.format("scores")) == [(None, 100, 0)]
    assert experiment.rows(query.format("controls")) == [(None, 100, 0)]


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("Tiar > 303", "Tair"),
        ("Tair >", "syntax"),
        ("Tair", "true or false"),
        ("avg(Tair) > 3", "aggregate"),
        ("lag(Tair) over () > 3", "window"),
        ("true); select (1", "filters.mine"),
        ("exists (from read_text('data_catalog.yaml'))", "subquery"),
        ("Tair > (select avg(Tair) from observations)", "subquery"),
        ("RANDOM() < 0.5", "random()"),
    ],
)
def test_a_wrong_filter_is_named_before_anything_is_read(experiment, condition, reason):
    experiment.catalog["filters"] = {"mine": condition}
    with pytest.raises(UserError, match=r"`filters\.mine`") as raised:
        experiment.write().build()
    assert reason in str(raised.value)
    assert not list(experiment.lake.rglob("*.parquet"))


def test_with_few_sites_weeks_are_resampled(tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=1, days=70)
    experiment.write().build()
    assert experiment.rows(
        "select resampled, count(*), bool_and(inmv_low < inmv_high), "
        "avg((inmv between inmv_low and inmv_high)::int) > 0.9 "
        "from scores join score_intervals using (model, flux, filter) group by all"
    ) == [("weeks", 36, True, True)]
    query = "select distinct resampled from fingerprint_intervals where loss_ratio_low > 0"
    assert experiment.rows(query) == [("weeks",)]


def test_an_interval_counts_only_the_weeks_that_a_model_has(tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=1, days=70)
    for values in experiment.runs["lsm"][experiment.sites[0]].values():
        # The first Monday is the fourth day.
        values[: 3 * 48] = values[9 * 48 :] = np.nan
    experiment.write().build()
    query = "select model, count(inmv_low) from score_intervals where filter = 'none' group by all"
    assert dict(experiment.rows(query)) == {"lsm": 0, "other": 3}
    assert experiment.rows("select distinct verdict from head_to_head where model = 'lsm'") == [
        ("unclear",)
    ]


def test_an_interval_counts_only_the_sites_that_a_filter_keeps(experiment):
    experiment.catalog["filters"] = {"one": "site = 'SY-Crop'"}
    experiment.write().build()
    query = "select filter from score_intervals group by all having count(inmv_low) = 0"
    assert experiment.rows(query) == [("one",)]


def test_a_benchmark_with_a_sliver_of_the_record_sets_no_scale(experiment):
    first, second, *_ = experiment.sites
    experiment.runs["rough"][first]["Qh"][671:] = np.nan
    experiment.runs["rough"][second]["Qh"][672:] = np.nan
    experiment.write().build()
    query = "select distinct n_sites from {} where model = 'lsm' and flux = 'Qh'"
    assert (
        experiment.rows(query.format("scores"))
        == experiment.rows(query.format("controls"))
        == [(4,)]
    )
    assert experiment.rows("select model from findings where message like '%over a tenth%'") == [
        ("rough",)
    ]


def test_names_stay_text_in_paths_and_sql(tmp_path, in_process):
    experiment = Experiment(tmp_path)
    experiment.lake = tmp_path / "it's [a] *lake?"
    for name in ODD_NAMES:
        experiment.add_model(name, 1.0)
    experiment.catalog["filters"] = {ODD_NAMES[0]: "site != '{{ x }}'"}
    experiment.write().build()
    expected = {*ODD_NAMES, "lsm", "other"}
    for source in (
        "errors where is_loss",
        "loss_cells",
        "fingerprints",
        "controls where alone_pct > 0",
    ):
        assert {
            name for (name,) in experiment.rows(f"select distinct model from {source}")
        } == expected
    assert {entry.name for entry in tmp_path.iterdir()} == {
        "met",
        "flux",
        "runs",
        "data_catalog.yaml",
        experiment.lake.name,
    }
