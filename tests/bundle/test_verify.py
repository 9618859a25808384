import json
import random
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from lsm_duck.cli import main
from tests.support.awkward_names import rows


@pytest.fixture
def bundle(whole_bundle, tmp_path):
    return shutil.copytree(whole_bundle, tmp_path / "it's [moved]")


def complaint(bundle):
    result = CliRunner().invoke(main, ["verify", str(bundle)])
    assert result.exit_code == 1
    return result.stderr


def test_a_sound_copy_passes_with_harmless_additions(bundle):
    count = sum(path.is_file() for path in bundle.rglob("*")) - 1
    for name in ("report.html", "simulations/._part-0.parquet"):
        (bundle / name).write_text("added")
    assert f"all {count} files" in CliRunner().invoke(main, ["verify", str(bundle)]).stdout
    if shutil.which("sha256sum"):
        subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=bundle, check=True)


def test_any_flipped_bit_or_missing_file_is_named(bundle):
    generator = random.Random(0)
    for path in [*bundle.glob("*.*"), next(bundle.glob("simulations/*/*/*"))]:
        name, content = path.relative_to(bundle), path.read_bytes()
        changed = bytearray(content)
        changed[generator.randrange(len(changed))] ^= 1
        path.write_bytes(changed)
        assert complaint(bundle).endswith(f"\n  {name}: damaged\n")
        path.unlink()
        assert complaint(bundle).endswith(f"\n  {name}: missing\n")
        path.write_bytes(content)


def test_a_stray_file_that_would_double_rows_is_named(bundle):
    path = next(bundle.glob("timesteps/*/*"))
    shutil.copy(path, path.with_name("part-0 (1).parquet"))
    assert "part-0 (1).parquet: not part of the bundle" in complaint(bundle)


def test_damaged_checksums_are_noticed(bundle, lake):
    sums = bundle / "SHA256SUMS"
    lines = sums.read_text().splitlines(keepends=True)
    for text, message in (
        ("".join(lines[:-1]), "not in SHA256SUMS"),
        ("", "lake.json: not in SHA256SUMS"),
        (lines[0][:30], "damaged at line 1"),
        (f"{'0' * 64}  ../outside\n", "damaged at line 1"),
    ):
        sums.write_text(text)
        assert message in complaint(bundle)
    sums.unlink()
    assert "SHA256SUMS is missing" in complaint(bundle)
    assert "a lake, not a bundle" in complaint(lake)
    assert "not a folder" in complaint(bundle / "absent")


@pytest.mark.parametrize("place", ["dataset", "file", "role", "driver", "bins", "filter"])
def test_sql_in_a_bundle_is_never_run(bundle, tmp_path, place):
    marker, manifest = tmp_path / "ran.csv", json.loads((bundle / "lake.json").read_text())
    sql = f"x'); copy (select 1) to '{marker}'; --"
    datasets, provenance = manifest["datasets"], manifest["provenance"]
    edits = {
        "dataset": lambda: datasets.update({sql: datasets["scores"]}),
        "file": lambda: datasets.update(scores=[sql]),
        "role": lambda: provenance["roles"]["evaluated"].append(sql),
        "driver": lambda: provenance["analysis"]["limits"].update({sql: [0, 1]}),
        "bins": lambda: provenance["analysis"].update(bins=sql),
        "filter": lambda: provenance["filters"].update(warm=sql),
    }
    edits[place]()
    (bundle / "lake.json").write_text(json.dumps(manifest))
    for arguments in (
        ["sql", "select count(*) from errors, (from scores limit 1), (from loss_cells limit 1)"],
        ["export", str(tmp_path / "again"), "--site", "SY-Oak", "--cells"],
        ["report", "--output", str(tmp_path / "report.html")],
    ):
        CliRunner().invoke(main, [*arguments, "--lake", str(bundle)], catch_exceptions=False)
    assert not marker.exists()


def test_a_moved_read_only_bundle_is_only_read(lake, bundle):
    before = {path: path.stat().st_mtime_ns for path in (bundle, *bundle.rglob("*"))}
    for path in before:
        path.chmod(0o555 if path.is_dir() else 0o444)
    query = "select model, sum(is_loss::integer) from errors group by all order by all"
    assert rows(bundle, query) == rows(lake, query)
    assert {path: path.stat().st_mtime_ns for path in (bundle, *bundle.rglob("*"))} == before
