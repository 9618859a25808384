"""Model output as CSV and Parquet."""

from datetime import datetime, timedelta
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsm_duck.catalog.spec import Source
from lsm_duck.core.errors import UserError
from lsm_duck.core.variables import DEFAULT_FLUXES
from lsm_duck.ingest.formats import delimited
from lsm_duck.ingest.formats.table import to_numbers
from lsm_duck.ingest.formats.tabular import HEADER_NAMES, TableFile
from lsm_duck.ingest.subject import Subject
from tests.support.dialects import (
    SECONDS,
    START,
    assert_tidy,
    candidate_lines,
    ingest,
    synthetic,
    write_tower,
)

TIMES = START.astype("M8[ms]") + SECONDS.astype("m8[s]")


def frame(site="XX-Aaa"):
    return pl.DataFrame({"time": TIMES, **synthetic(site)[2]})


def text(time_format="%Y-%m-%d %H:%M:%S", rows=None):
    return (frame() if rows is None else rows).write_csv(datetime_format=time_format)


def read(folder, content, entry="m: runs/{site}.csv"):
    (folder / "runs").mkdir(exist_ok=True)
    data = content if isinstance(content, bytes) else content.encode()
    (folder / "runs/XX-Aaa.csv").write_bytes(data)
    return ingest(folder, entry).fluxes


def timed_by(**columns):
    """The run with these columns, each an expression or a format, in place of its times."""
    made = {k: TIME.dt.strftime(v) if isinstance(v, str) else v for k, v in columns.items()}
    return text(rows=frame().select(*DEFAULT_FLUXES, **made))


TIME = pl.col("time")
HOURS = TIME.dt.hour() + TIME.dt.minute() / 60
HEAD, BODY = text().split("\n", 1)
SAVED = {
    "plain": text(),
    "BOM and CRLF": "\ufeff" + text().replace("\n", "\r\n"),
    "semicolons": text().replace(",", ";"),
    "decimal commas": text().replace(",", ";").replace(".", ","),
    "tabs": text().replace(",", "\t"),
    "spaces": text("%Y-%m-%dT%H:%M").replace(",", "   "),
    "letter case": f"{HEAD.upper()}\n{BODY}",
    "empty rows": f"\n{HEAD}\n,,,\n" + BODY.replace("\n", "\n\n", 3) + ",,,\n\n",
    "a title": f"My run, version 2\n# made today\n{text()}",
    "units in the header": f"Time, Qle (W/m2), Qh [W m-2], NEE (µmol/m2/s)\n{BODY}",
    "a row of units": f"{HEAD}\n-,W/m2,W/m2,umol/m2/s\n{BODY}",
    "R": frame()
    .with_row_index("")
    .write_csv(datetime_format="%F %T", quote_style="non_numeric")
    .replace(" 00:00:00", ""),
    "reversed": text(rows=frame().reverse()),
    "a Z that is not meant": text("%Y-%m-%dT%H:%M:%SZ"),
    "FLUXNET": text("%Y%m%d%H%M").replace("time", "TIMESTAMP_START"),
    "day first": text("%d.%m.%Y %H:%M"),
    "month first": text("%-m/%-d/%y %-I:%M %p"),
    "date and time apart": text("%F,%H:%M").replace("time", "date,time"),
    "parts of a date": text("%Y,%-m,%-d,%-H,%-M").replace("time", "year,month,day,hour,minute"),
    "day of year": text("%Y,%j,%-H,%-M").replace("time", "Year,DOY,Hour,Minute"),
    "an hour beside a whole date": timed_by(date="%F %T", hour="%H"),
    "a time of day beside a whole date": timed_by(datetime="%F %T", time="%R"),
    "T is a temperature": timed_by(datetime="%F %T", T=pl.lit(290.5)),
    "T beside parts of a date": timed_by(year="%Y", doy="%j", hour=HOURS, T=pl.lit(290.5)),
    "a step counter": timed_by(tstep=pl.row_index(), timestamp="%F %T"),
    "a date and an hour as text": timed_by(date="%F", hour="%R"),
    "a date and decimal hours": timed_by(date="%Y%m%d", time=HOURS),
    "a date and 1330": timed_by(date="%d.%m.%Y", time="%H%M"),
    "parts and a time of day": timed_by(year="%Y", month="%m", day="%d", time="%T"),
    "min for minute": timed_by(year="%Y", day="%j", hour="%H", min="%M"),
    "decimal hours beside minutes": timed_by(year="%Y", doy="%j", hour=HOURS, minute="%M"),
    "decimal days": timed_by(year="%Y", doy=TIME.dt.ordinal_day() + HOURS / 24),
    "decimal days and hours": timed_by(
        year="%Y", doy=TIME.dt.ordinal_day() + HOURS / 24, hour=HOURS
    ),
    "FLUXNET as floats": timed_by(TIMESTAMP_START="%Y%m%d%H%M.0"),
    "a column of units": timed_by(time="%F %T", units=pl.lit("W/m2")),
    "a pandas index": text().replace("time", ""),
    "a pandas index with a name": text().replace("time,Qle,Qh", "when,LE,H"),
    "an index beside a fixed date": timed_by(
        when="%F %T", made=pl.lit("2024-05-06"), T=pl.lit(9.5)
    ),
    "a title with the same words": f"Qle Qh NEE and GPP by time\ndate,2024\n{text()}",
    "files joined end to end": text(rows=frame()[:9]) + "\ufeff" + text(rows=frame()[9:]),
    "a commented copy of the header": f"#{HEAD}\n{text()}",
    "a rule below the header": f"{HEAD}\n-,-,-,-\n{BODY}",
    "old Mac line ends": text().replace("\n", "\r"),
    "a separator after each row": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "a note with a separator": timed_by(time="%F %T", note=pl.lit('a,\n"b"')),
    "many columns": timed_by(time="%F %T", **{f"x{n}": pl.lit(n) for n in range(40)}),
    "end stamps": text(rows=frame().with_columns(pl.col("time") + timedelta(minutes=30))),
}


@pytest.mark.parametrize("way", SAVED)
def test_csv_however_it_is_saved(folder, way):
    assert_tidy(read(folder, SAVED[way]))


@pytest.mark.parametrize(
    "top",
    ["{head}\n#,{units}", "# {head}\n# -,{units}", "-,{units}\n{head}", "{head}\n\n1,{units}"],
)
def test_a_row_of_units_is_never_passed_over(folder, top):
    """A day's grams of carbon are within 4 % of a second's micromoles, so no guard would see it."""
    daily = text(rows=frame().with_columns(pl.col("NEE") * (12.011e-6 * 86400))).split("\n", 1)[1]
    assert_tidy(read(folder, f"{top.format(head=HEAD, units='W/m2,W/m2,gC/m2/d')}\n{daily}"))


def test_h_is_sensible_heat_only_beside_le(folder):
    assert list(read(folder, text().replace("Qh", "h"))) == ["Qle", "NEE"]
    assert_tidy(read(folder, text().replace("Qle,Qh", "le,h")))


def test_days_of_the_year_counted_from_zero(folder):
    with pytest.raises(UserError, match="counts days from 0"):
        read(folder, timed_by(year="%Y", doy=TIME.dt.ordinal_day() - 51, hour=HOURS))


@pytest.mark.parametrize("blank", ["", "NA", "NaN", "#N/A", "-9999"])
def test_missing_values(folder, blank):
    lines = text().split("\n")
    lines[4] = ",".join([lines[4][:19], blank, blank, blank])
    assert_tidy(read(folder, "\n".join(lines)), missing=3)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (text().replace(".", ","), "more values than the header"),
        (text() + "2004-03-11 00:00:00,12 W,1,1\n", "`Qle` holds `12 W`"),
        (text() + "mean,1,1,1\n", "`mean` is not a time"),
        (text() + "2004-03-11 00:00:00,1,1\n", "fewer values than the header"),
        (timed_by(date="%F", hour=pl.row_index()), "no time of day"),
        (text() + ",1,1,1\n", "a value but no time"),
        (text().replace("Qh", "qle"), "more than one column `Qle`"),
        (text() + BODY, "duplicate time stamps"),
        (text().encode("utf-16"), "not UTF-8"),
        (timed_by(begun="%F %T", ended="%F %T"), "several that could be it"),
        (text() + "2004-03-11 00:00:00,1,1,1,1\n", "more values than the header"),
        (text() + "2004-03-11 00:61:00,1,1,1\n", "`2004-03-11 00:61:00` is not a time"),
        (timed_by(time="%F %T", depth=pl.lit("5in")).replace("in", '"'), "more values than"),
        (BODY, "no header"),
        ("", "no header"),
        (HEAD, "no rows"),
        (text("%d/%m/%Y %H:%M", frame()[480:528]), "day or the month first"),
        (text("%s"), "do not say what they count"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_unclear_is_refused(folder, content, words):
    with pytest.raises(UserError, match=words) as error:
        read(folder, content)
    assert "XX-Aaa.csv" in str(error.value)


def test_counted_times_take_their_units_from_the_catalog(folder):
    with pytest.raises(UserError) as error:
        read(folder, text("%s"))
    assert_tidy(read(folder, text("%s"), candidate_lines(error)[0]))
    entry = "m: {path: runs/{site}.csv, time: {units: 30 minutes since 2004-02-20}}"
    assert_tidy(read(folder, timed_by(tstep=pl.row_index() + 1), entry))


def test_a_comma_that_may_group_thousands_is_not_guessed():
    with pytest.raises(UserError, match="`1,234`"):
        to_numbers(pl.Series(["1,234", "56"]), decimal_comma=False)
    with pytest.raises(UserError, match=r"`1\.5`"):
        to_numbers(pl.Series(["1.5", "2,5"]), decimal_comma=True)


@pytest.mark.parametrize(
    ("texts", "decimal_comma"),
    [
        (["1,234.5", "-7.25", None], False),
        (["1.2345D+03", "−7.25", None], False),
        (["1.234,5", "-7,25", None], True),
        (["1 234,5", "-725E-2", None], True),
    ],
)
def test_numbers_as_people_write_them(texts, decimal_comma):
    assert to_numbers(pl.Series(texts), decimal_comma).to_list() == [1234.5, -7.25, None]


def test_size_limit(folder, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_BYTES", 100)
    with pytest.raises(UserError, match="the limit for CSV"):
        read(folder, text())


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_site_column(folder, suffix):
    for site in ("XX-Bbb", "XX-Ccc"):
        write_tower(folder, site)
    rows = pl.concat(
        frame(s).with_columns(Site=pl.lit(s.lower().replace("-b", "_b")))
        for s in ("XX-Aaa", "XX-Bbb")
    )
    path = folder / f"all.{suffix}"
    getattr(rows.sort("time"), f"write_{suffix}")(path)
    runs = ingest(folder, f"m: {path.name}").runs
    for site in ("XX-Aaa", "XX-Bbb"):
        assert_tidy(runs[site].fluxes, site)
    assert runs["XX-Ccc"].fluxes == {}
    getattr(frame(), f"write_{suffix}")(path)
    with pytest.raises(UserError, match="no `site` column"):
        ingest(folder, f"m: {path.name}")
    assert list(ingest(folder, f"m: {{path: {path.name}, site: XX-Aaa}}").runs) == ["XX-Aaa"]


@pytest.mark.parametrize(
    "time",
    [
        pl.col("time"),
        pl.col("time").dt.replace_time_zone("UTC"),
        pl.col("time").dt.replace_time_zone("Etc/GMT-10").dt.convert_time_zone("UTC"),
        pl.col("time").dt.replace_time_zone("Etc/GMT-10").dt.convert_time_zone("Australia/Sydney"),
        pl.col("time").cast(pl.String),
    ],
)
def test_parquet(folder, out, time):
    path = out.with_suffix(".parquet")
    frame().with_columns(time).write_parquet(path)
    np.testing.assert_array_equal(ingest(folder).fluxes["Qle"], synthetic()[2]["Qle"])
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(UserError, match="truncated"):
        ingest(folder)


@pytest.mark.parametrize("of_day", [TIME.dt.time(), TIME - TIME.dt.truncate("1d"), HOURS])
def test_parquet_with_date_and_time_apart(folder, out, of_day):
    rows = frame().with_columns(date=TIME.dt.date(), time=of_day)
    rows.write_parquet(out.with_suffix(".parquet"))
    assert_tidy(ingest(folder).fluxes)


@pytest.mark.parametrize("name", [None, "when", "Datum (lokal)"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_pandas_index_whatever_its_name(folder, out, name, suffix):
    rows = frame().to_pandas().set_index("time").rename_axis(name)
    getattr(rows, f"to_{suffix}")(out.with_suffix(f".{suffix}"))
    assert_tidy(ingest(folder).fluxes)


def from_bytes(content):
    table = delimited.Csv(BytesIO(content), HEADER_NAMES).whole()
    return TableFile(Path("table.csv"), Subject("m", "XX-Aaa", Source()), table)


def seconds(moment):
    return (moment - datetime(1970, 1, 1)).total_seconds()


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    first=st.dates(datetime(1990, 1, 1).date(), datetime(2030, 1, 1).date()),
    days=st.lists(st.integers(0, 40), min_size=1, max_size=4, unique=True),
    day=st.sampled_from(
        ["%F", "%Y%m%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d-%b-%y", "%b %d, %Y"]
    ),
    clock=st.sampled_from([" %H:%M", "T%H:%M:%S", "_%H:%M:%S.000", " %I:%M %p", " %H%M", " %H.%M"]),
    separator=st.sampled_from(";|\t"),
    point=st.sampled_from(".,"),
)
def test_a_table_is_read_rightly_or_called_ambiguous(first, days, day, clock, separator, point):
    start = datetime(first.year, first.month, first.day)
    times = [start + timedelta(days=d, hours=h) for d in sorted(days) for h in (0, 0.5, 12, 23.5)]
    rows = (f"{time.strftime(day + clock)}{separator}-1{point}25" for time in times)
    table = from_bytes("\n".join((f"time{separator}Qle", *rows)).encode())
    assert set(table.series("Qle")) == {-1.25}
    try:
        assert table.stamps("Qle").seconds.tolist() == list(map(seconds, times))
    except UserError as error:
        assert "day or the month first" in str(error)
        assert day in ("%d.%m.%Y", "%m/%d/%Y") and max(time.day for time in times) <= 12


def test_the_end_of_a_day_and_a_change_of_zone():
    text = b"time,Qle\n2004-02-28 24:00+01:00,1\n2004-02-29T02:00+0200,1\n2004-02-29 2AM+01,1"
    stamps = from_bytes(text).stamps("Qle")
    assert stamps.seconds.tolist() == [seconds(datetime(2004, 2, 29, hour)) for hour in (0, 1, 2)]
    assert stamps.zone == 3600


def test_the_networks_own_tables(shared):
    wild = shared / "data/wild"
    with ZipFile(wild / "ameriflux/AMF_US-CRT_BASE-BADM_2-5.zip") as archive:
        ameriflux = from_bytes(archive.read("AMF_US-CRT_BASE_HH_2-5.csv"))
    oneflux = from_bytes(next(wild.glob("fluxnet/*FULLSET*")).read_bytes())
    reddyproc = from_bytes((wild / "reddyproc/Example_DETha98.txt").read_bytes())
    for table, name, first, steps, mean in (
        (ameriflux, "LE", datetime(2011, 1, 1), 17_520, 88.795),
        (oneflux, "LE_F_MDS", datetime(2005, 1, 1), 99, 113.062),
        (reddyproc, "LE", datetime(1998, 1, 1, 0, 30), 17_520, 36.421),
    ):
        assert (table.stamps(name).seconds == seconds(first) + 1800 * np.arange(steps)).all()
        assert np.nanmean(table.series(name)) == pytest.approx(mean, abs=5e-4)
    assert reddyproc.attributes("Tair") == {"units": "degC"}
