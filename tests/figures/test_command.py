"""The files that `plot` writes, and what it says when it cannot."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import lsm_duck
from lsm_duck.cli import main
from lsm_duck.cli.plot import command
from lsm_duck.reporting.figures.kinds import KINDS
from lsm_duck.reporting.figures.plotting import SHEETS, name_in_file
from tests.support.experiment import Experiment
from tests.support.figures import CLIMBING, LONG, MARKUP, MATHS, drawn, sheets, words

DEFAULT = [
    "fingerprints_Qle", "mean_error_Qle", "contributing_sites_Qle", "by_driver_Qle",
    "error_budget", f"condition_{name_in_file(CLIMBING)}_Qle_1", "inmv_Qle",
    "ranks", "metric_ranks", "metric_matrix", "data_quality",
]  # fmt: skip


def plot(lake, *arguments):
    return CliRunner().invoke(main, ["plot", "--lake", str(lake), *map(str, arguments)])


def test_the_default_set_is_drawn_by_workers(experiment, tmp_path):
    result = experiment.run("plot", "-o", tmp_path, "--flux", "qle", "--dpi", 50, "-j", 2)
    assert result.returncode == 0, result.stderr
    assert result.stdout.split() == [str(tmp_path / f"{name}.png") for name in DEFAULT]
    assert all(file.read_bytes().startswith(b"\x89PNG") for file in tmp_path.iterdir())


def test_names_stay_text_in_an_svg(experiment, tmp_path):
    file = tmp_path / "one.svg"
    assert (
        plot(experiment.lake, "inmv", "--flux", "Qle", "-o", file, "--label", "A & B").exit_code
        == 0
    )
    texts = [node.text for node in ElementTree.parse(file).findall(".//{*}text")]
    assert {MARKUP, MATHS, CLIMBING, "A & B"} <= {*texts}


@pytest.mark.parametrize("form", ["png", "pdf", "svg"])
def test_the_same_lake_gives_the_same_bytes(experiment, tmp_path, form):
    options = {"lake": experiment.lake, "fluxes": "Qh", "models": LONG, "format": form}
    (first,), (second,) = (
        lsm_duck.plot("fingerprints", output=tmp_path / n, **options) for n in "ab"
    )
    assert first.name == f"fingerprints_Qh.{form}"
    assert first.read_bytes() == second.read_bytes()


def test_a_figure_for_a_journal_has_its_width_and_no_words_around_it(experiment, tmp_path):
    file = tmp_path / "one.svg"
    bare = "--width", 85, "--no-title", "--no-caption"
    result = plot(experiment.lake, "fingerprints", "--flux", "Qle", "-o", file, *bare)
    picture = ElementTree.parse(file).getroot()
    assert float(picture.get("width").removesuffix("pt")) == pytest.approx(85 / 25.4 * 72)
    text = " ".join(picture.itertext())
    assert "Qle: loss" not in text and "Shrunken" not in text
    assert "Synthetic data" in text
    assert (
        f"The caption of {file}: Qle: loss ratio on pairs of drivers. A timestep" in result.stderr
    )


def test_synthetic_towers_are_labelled(experiment, tmp_path):
    (file,) = lsm_duck.plot("ranks", lake=experiment.lake, output=tmp_path, format="svg")
    assert ">Synthetic data<" in file.read_text(encoding="utf-8")


def test_names_cannot_leave_the_folder_or_share_a_file(experiment, tmp_path):
    (file,) = lsm_duck.plot(lake=experiment.lake, output=tmp_path, compare=(CLIMBING, LONG), dpi=50)
    assert list(tmp_path.iterdir()) == [file]
    names = [CLIMBING, "..\\x", "-x", MARKUP, LONG, LONG + "2", "AU-Lit"]
    assert len(set(map(name_in_file, names))) == len(names)
    assert all(re.fullmatch(r"[\w-]{1,49}", name_in_file(name)) for name in names)
    assert name_in_file("AU-Lit") == "AU-Lit"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fingerprint"], "There is no figure `fingerprint`. Did you mean `fingerprints`?"),
        (["--model", "CABLE"], "There is no model `CABLE`"),
        (["--flux", "GPP"], "There is no flux `GPP`. There are: Qle, Qh, NEE."),
        (["--site", "XX-Nil"], "There is no site `XX-Nil`"),
        (["--pair", "Tair", "LAI"], "There is no pair `Tair LAI`. Did you mean `Tair "),
        (["taylor"], "Say which site to draw"),
        (["difference"], "--compare A B"),
        (["--compare", MARKUP, "CABLE"], "no model `CABLE`"),
        (["inmv", "--site", "XX-Nil"], "--site applies only to: time_series"),
        (["--start", "2010-01-05"], "--start and --end apply only to"),
        (["inmv", "--model", MARKUP, "--flux", "NEE"], "Not drawn: inmv."),
        (["fingerprints", "--model", "rough"], "Not drawn: fingerprints."),
        (["lag-sweep"], "Run `lsm-duck predictability lags`."),
        (["inmv", "-o", "one.png"], "one.png is one file, and there are 3 pictures"),
        (["ranks", "-o", "one.png", "--format", "pdf"], "--format pdf does not fit one.png"),
        (["ranks", "-o", "one.jpg"], "png, pdf or svg"),
        (["--width", "8.5"], "--width must be from 75 to 1000 mm, not 8.5."),
        (["--width", "nan"], "--width must be from"),
        (["ranks", "--overlay"], "--overlay applies only to: by_driver, "),
        (["ranks", "--rank", "2"], "--rank applies only to: condition."),
        (["condition", "--rank", "9"], "Not drawn: condition. No flux chosen has a condition of"),
        (["--dpi", "100000"], "--dpi must be from 50 to 600"),
    ],
)
def test_a_mistake_gets_one_message_and_no_file(
    experiment, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    result = plot(experiment.lake, "-j", 1, *arguments)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_period_without_timesteps_is_named(experiment, tmp_path):
    site = experiment.sites[0]
    result = plot(
        experiment.lake, "taylor", "--site", site, "--start", "2030-01-01", "-o", tmp_path
    )
    assert f"At {site} from 2030-01-01, the tower and the models share no timestep" in result.stderr


def test_a_partly_built_lake_gives_what_it_has_and_says_how_to_get_the_rest(experiment, tmp_path):
    experiment.build("scores", "fingerprints", lake=tmp_path, jobs=1)
    skipped = []
    found = sheets(tmp_path, (), fluxes="Qle", on_skip=skipped.append)
    assert "fingerprints_Qle" in found
    assert "inmv_Qle" not in found, "a filtered score is never shown without its controls"
    assert len(skipped) == 1 and "Not drawn: error_budget, condition, inmv" in skipped[0]
    assert "Run `lsm-duck build controls`." in plot(tmp_path, "inmv").stderr

    experiment.build("controls", lake=tmp_path, jobs=1)
    (sheet,) = sheets(tmp_path, "inmv", fluxes="Qle", models=LONG).values()
    lines = sheet.draw.keywords["scale"].filter(model=LONG)
    assert lines["benchmark"].sort().to_list() == ["fair", "fine", "rough"]
    assert "heldout" in words(drawn(sheet)[1])


def test_a_lake_with_one_driver_and_no_roles(tmp_path):
    made = Experiment(tmp_path, sites=1, days=7)
    made.catalog |= {"benchmarks": [], "best": [], "analysis": {"drivers": ["Tair"]}}
    made.write().build(jobs=1)
    assert list(sheets(made.lake, ())) == ["metric_matrix", "data_quality"]
    assert list(sheets(made.lake, "taylor")) == [f"taylor_{made.sites[0]}"]
    assert "a pair of drivers" in plot(made.lake, "--compare", "lsm", "other").stderr


def test_a_moved_read_only_bundle(experiment, tmp_path):
    bundle = Path(shutil.move(lsm_duck.export(tmp_path / "a", experiment.lake), tmp_path / "b"))
    before = sorted(bundle.rglob("*"))
    for path in (*before, bundle):
        path.chmod(0o555)
    found = sheets(bundle, (), fluxes="Qle")
    assert list(found) == DEFAULT
    assert "observationsarenotin" in words(drawn(found["metric_matrix"])[1])
    assert "left out of this bundle" in plot(bundle, "--site", experiment.sites[0]).stderr
    assert sorted(bundle.rglob("*")) == before


def test_the_manual_covers_every_figure_and_option():
    assert list(SHEETS) == list(KINDS)
    manual = (Path(__file__).parents[2] / "docs/figures.md").read_text(encoding="utf-8")
    options = [option.opts[0] for option in command.params if option.name != "figures"]
    assert [name for name in (*KINDS, *options) if f"`{name}" not in manual] == []
