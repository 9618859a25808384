"""Three real land models go from `init` to `build` with no line edited."""

import shutil
from pathlib import Path

import pytest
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
PAGE = Path(__file__).parents[2] / "docs/real-models.md"
RUNS = {"CABLE": "cable-main", "Noah-MP": "noahmp", "ecLand": "ecland"}


@pytest.fixture(scope="module")
def built(shared, tmp_path_factory, in_process):
    """The lake, and what the build printed."""
    folder = tmp_path_factory.mktemp("real")
    for name in ("plumber2", "cable", "noahmp", "ecland"):
        shutil.copytree(shared / "data" / name, folder / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in ("init", "build"):
            result = CliRunner().invoke(main, [command])
            assert result.exit_code == 0, result.output
    return folder / "lake", result.output


def test_init_and_build(built):
    lake, printed = built

    def rows(query):
        return lsm_duck.connect(lake).sql(query).fetchall()

    assert printed.count("Warning: ") <= 5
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


def table_under(heading):
    """The cells of the manual's table, by model and flux."""
    section = PAGE.read_text(encoding="utf-8").replace("−", "-").split(f"## {heading}")[1]
    rows = [line[2:-2].split(" | ") for line in section.split("\n## ")[0].splitlines()]
    return {(RUNS[row[0]], row[1]): row[2:] for row in rows if row[0] in RUNS}


def test_the_manual_gives_these_scores(built):
    found = lsm_duck.connect(built[0]).sql("""
        with edge as (
            select model, flux, avg(edge_loss_ratio) as rare, avg(centre_loss_ratio) as common
            from edges group by all
        )
        select model, flux, plain.inmv, verdict, rare, common, kept.removed_pct, kept.inmv,
            shuffled.inmv, held_out.inmv
        from (from scores where filter = 'none') as plain
        join (from head_to_head where benchmark = '1lin') using (model, flux)
        join edge using (model, flux)
        join (from scores where filter = 'lrf95') as kept using (model, flux)
        join (from controls where filter = 'lrf95' and control = 'shuffled') as shuffled
            using (model, flux)
        join (from controls where filter = 'lrf95' and control = 'held_out') as held_out
            using (model, flux)
        where model != 'cable-branch'
    """)
    cells = "{:.2f}|{}|{:.0f}, {:.0f}|{:.0f}|{:.2f}|{:.2f}|{:.2f}"
    expected = {row[:2]: cells.format(*row[2:]).split("|") for row in found.fetchall()}
    assert table_under("Which of the paper's findings recur?") == expected


def test_the_manual_gives_these_conditions(built):
    found = lsm_duck.connect(built[0]).sql(
        "select model, flux, words, timesteps_pct, mean_error, inmv_if_fixed "
        "from conditions where rank = 1 and model != 'cable-branch'"
    )
    expected = {
        (model, flux): [words, f"{share:.1f}", f"{error:+.1f}", f"{fixed:.2f}"]
        for model, flux, words, share, error, fixed in found.fetchall()
    }
    assert table_under("What `explain` finds") == expected
