import gzip
import re
from base64 import b64decode

import duckdb
import numpy as np
import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main
from lsm_duck.lake.templates import render
from tests.bundle.experiment import AWKWARD


def test_the_file_holds_no_path_and_no_name_as_markup(lake, tmp_path):
    output = tmp_path / "new" / "page.html"
    result = CliRunner().invoke(main, ["report", "--lake", str(lake), "--output", str(output)])
    assert result.exit_code == 0, result.output
    page = output.read_text()
    packed = re.search(r'type="text/plain">(.*?)<', page)[1]
    content = gzip.decompress(b64decode(packed)).decode()
    assert "Zebra-2" in content
    assert not re.search("private_folder|pytest-of", page + content)
    assert AWKWARD not in page


def test_only_a_report_is_overwritten(lake, tmp_path):
    output = tmp_path / "page.html"
    first = lsm_duck.report(lake, output).read_bytes()
    assert lsm_duck.report(lake, output).read_bytes() == first
    output.write_text("<html>my notes")
    with pytest.raises(lsm_duck.UserError, match="not a report"):
        lsm_duck.report(lake, output)
    assert output.read_text() == "<html>my notes"
    with pytest.raises(lsm_duck.UserError, match="not a file"):
        lsm_duck.report(lake, tmp_path)


def test_a_damaged_table_gives_a_message_and_no_file(lake, tmp_path):
    bundle = lsm_duck.export(tmp_path / "bundle", lake)
    (bundle / "scores.parquet").write_bytes(b"cut short")
    with pytest.raises(lsm_duck.UserError, match="`scores` is damaged"):
        lsm_duck.report(bundle, tmp_path / "page.html")
    assert not (tmp_path / "page.html").exists()


def worst_weather(pixels):
    connection = duckdb.connect()
    connection.execute(f"""
        create table pixels as
        select *, 'Qle' as flux, 'Tair' as x_variable, 'VPD' as y_variable, 0 as y_bin,
            100 * losses / n as loss_ratio, 0 as mean_error, 100 as loss_ratio_high
        from (values {pixels}) as given (model, x_bin, n, losses, n_sites, loss_ratio_low);
        create view fingerprint_intervals as from pixels;
        create view fingerprints as select * exclude (loss_ratio_low, loss_ratio_high) from pixels
    """)
    query = render("report/worst_weather", thin=30, few_sites=5, best_models=3)
    return connection.sql(query).select("model, overall_loss_ratio, x_bin").fetchall()


def test_the_worst_weather_is_solid_and_surely_a_loss():
    found = worst_weather("""
        ('a', 0, 1500, 200, 9, 10),
        ('a', 1, 20, 20, 9, 99),     -- thin
        ('a', 2, 100, 95, 2, 94),    -- few sites
        ('a', null, 100, 95, 9, 90), -- no weather to name
        ('a', 3, 100, 90, 9, 40),    -- high, but unsure
        ('a', 4, 180, 100, 5, 50),
        ('b', 0, 900, 60, 9, 5),
        ('b', 1, 100, 40, 9, 25)     -- no more than an equal's share
    """)
    assert found == [("a", 30, 4), ("b", 10, None)]


def test_chance_seldom_names_a_worst_weather():
    """Forty models lose 40 % everywhere, but the last has one pixel at 90 %."""
    losses = np.random.default_rng(0).binomial(100, 0.4, (40, 200))
    losses[39, 7] = 90
    rows = (f"({m}, {x}, 100, {k}, 9, {k - 9.6})" for (m, x), k in np.ndenumerate(losses))
    *even, planted = (x_bin for *_, x_bin in worst_weather(", ".join(rows)))
    assert planted == 7 and even.count(None) >= 34
