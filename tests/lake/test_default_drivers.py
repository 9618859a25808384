"""The default derived drivers, against a calculation in pandas that shares nothing with the SQL."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lsm_duck
from lsm_duck.core.variables import DERIVED
from lsm_duck.lake.default_drivers import default_drivers
from lsm_duck.lake.reader import Lake
from lsm_duck.lake.tables.inputs import Place
from tests.support.experiment import Experiment


def in_pandas(time, precip, latitude, step):
    rain = pd.Series(precip.astype(float) * step, pd.DatetimeIndex(time))
    day, month = 86400 // step, 12 if (latitude or 0) >= 0 else 6
    solstices = pd.DatetimeIndex([f"{year}-{month}-21" for year in range(1990, 2030)])
    season = (rain.index - solstices[solstices.searchsorted(rain.index, "right") - 1]).days
    since, last = [], None
    for now, mm, total, known in zip(
        rain.index, rain, rain.rolling("24h").sum(), rain.rolling("24h").count(), strict=True
    ):
        if mm > 0 and round(total, 5) >= 1:
            last = now
        elif np.isnan(mm) or (mm > 0 and known < day):
            last = None
        since.append((now - last) / pd.Timedelta(days=1) if last else np.nan)
    return {
        "hour": (rain.index - rain.index.normalize()) / pd.Timedelta(hours=1),
        "season": season * (np.nan if latitude is None else 1),
        "rain_30d": rain.rolling("30D", min_periods=30 * day).sum(),
        "days_since_rain": since,
    }


def in_sql(precip, latitude=45.0, step=1800):
    time = np.datetime64("2003-11-30T05:00", "ms") + np.arange(len(precip)) * step * 1000
    rain = pa.table({"time": time, "Precip": pa.array(precip, from_pandas=True)})
    found = default_drivers(rain, Place(latitude, None, step))
    return time, {name: found[name].to_numpy() for name in DERIVED}


@pytest.mark.parametrize(
    ("latitude", "step"), [(51.2, 1800), (-33.0, 3600), (None, 900), (0.0, 3600), (-0.1, 10800)]
)
def test_they_match_pandas_over_a_leap_year_with_gaps(latitude, step):
    generator, count = np.random.default_rng(step), 450 * 86400 // step
    wet = generator.random(count) < step / 86400
    precip = (wet * generator.exponential(0.6, count) / step).astype("f4")
    for start in generator.integers(0, count, 6):
        precip[start : start + generator.choice([1, 3, 200])] = np.nan
    time, found = in_sql(precip, latitude, step)
    for name, expected in in_pandas(time, precip, latitude, step).items():
        np.testing.assert_allclose(found[name], expected, rtol=1e-6, atol=1e-7, err_msg=name)
    for name in ("rain_30d", "days_since_rain"):
        assert 0.2 < np.mean(~np.isnan(found[name])) < 1


def test_by_hand():
    mm = np.zeros(40 * 24)
    mm[10:15], mm[100], mm[800] = 0.2, 0.5, np.nan
    _, found = in_sql((mm / 3600).astype("f4"), step=3600)
    # 30 November is 344 days after 21 December.
    assert (found["hour"][0], found["season"][0], found["season"][21 * 24]) == (5, 344, 0)
    np.testing.assert_allclose(
        found["days_since_rain"][[13, 14, 38, 110, 800, 900]], [np.nan, 0, 1, 4, np.nan, np.nan]
    )
    np.testing.assert_allclose(
        found["rain_30d"][[718, 719, 730, 799, 800]], [np.nan, 1.5, 1.3, 0.5, np.nan], rtol=1e-6
    )


def test_a_build_stores_them_and_a_lake_without_them_gives_the_same(tmp_path, in_process):
    experiment = Experiment(tmp_path, sites=2, days=45).write()
    lake = Lake(experiment.build("errors"))
    query = "from observations order by site, time"
    stored = experiment.rows(query)
    for site, file in lake.site_files("observations", experiment.sites).items():
        rows, place = pq.read_table(file, partitioning=None), lake.places[site]
        series = rows["time"].to_numpy(), rows["Precip"].to_numpy()
        for name, expected in in_pandas(*series, place.latitude, place.step_seconds).items():
            np.testing.assert_allclose(rows[name].to_numpy(), expected, rtol=1e-6, atol=1e-7)
        pq.write_table(rows.drop_columns(list(DERIVED)), file)

    del lake.manifest["provenance"]["derived"]
    (lake.folder / "lake.json").write_text(json.dumps(lake.manifest))
    assert experiment.rows(query) == stored
    bundle = lsm_duck.export(tmp_path / "bundle", lake.folder, timesteps=True)
    assert lsm_duck.connect(bundle).sql(query).fetchall() == stored
