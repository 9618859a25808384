"""Three real land models go from `init` to `build` with no line edited."""

import shutil

from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main

# At DK-Fou, by NumPy from the files: n, mbe and nme.
EXPECTED = {
    ("cable-main", "Qle"): (17_520, 33.681, 3.2979),
    ("cable-main", "Qh"): (17_520, -12.699, 0.7581),
    ("cable-main", "NEE"): (17_520, -1.118, 0.6239),
    ("noahmp", "Qle"): (17_520, 25.913, 2.4136),
    ("noahmp", "Qh"): (17_520, -7.174, 0.6565),
    ("ecland", "Qle"): (17_518, 31.198, 2.9244),
    ("ecland", "Qh"): (17_518, -12.832, 0.8468),
    ("ecland", "NEE"): (17_518, -1.205, 0.6436),
}


def test_init_and_build(shared, tmp_path, in_process, monkeypatch):
    for folder in ("plumber2", "cable", "noahmp", "ecland"):
        shutil.copytree(shared / "data" / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    for command in ("init", "build"):
        result = CliRunner().invoke(main, [command])
        assert result.exit_code == 0, result.output

    def rows(query):
        return lsm_duck.connect().sql(query).fetchall()

    assert result.output.count("Warning: ") <= 5
    assert len(rows("from findings where severity = 'warning'")) <= 5
    scored = rows(
        "select model, min(n_sites) from scores join models using (model) "
        "where evaluated and filter = 'none' group by model order by model"
    )
    assert scored == [(name, 15) for name in ("cable-branch", "cable-main", "ecland", "noahmp")]
    found = rows(
        "select model, flux, any_value(n), round(max(value) filter (metric = 'mbe'), 3), "
        "round(max(value) filter (metric = 'nme'), 4) from metrics "
        "where site = 'DK-Fou' and filter = 'none' and model in ('cable-main', 'noahmp', 'ecland') "
        "group by model, flux"
    )
    assert {row[:2]: row[2:] for row in found} == EXPECTED
