"""The package as users get it, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = ("lsm_duck", "sql", "pyproject.toml", "README.md", "LICENSE")


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def package_files(folder):
    files = (path for path in (folder / "lsm_duck").rglob("*") if path.is_file())
    return {f.relative_to(folder): f.read_bytes() for f in files if f.suffix != ".pyc"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """One folder installed from a wheel and one from a git URL; dependencies are this Python's."""
    folder = tmp_path_factory.mktemp("install")
    source = folder / "source"
    source.mkdir()
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    shutil.copy(ROOT / ".gitignore", source)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-C", source]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        run(*git, *command)
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", source)
    for name, what in {
        "wheel": next(folder.glob("dist/*.whl")),
        "git": f"git+{source.as_uri()}",
    }.items():
        options = ["--quiet", "--no-deps", "--no-build-isolation", "--target", folder / name]
        run(sys.executable, "-m", "pip", "install", *options, what)
    return folder


def test_a_git_url_installs_what_the_wheel_does(installed):
    assert package_files(installed / "git") == package_files(installed / "wheel")


def test_the_installed_demo_builds_and_its_planted_faults_are_found(installed, tmp_path):
    options = {"env": os.environ | {"PYTHONPATH": str(installed / "wheel")}, "cwd": tmp_path}
    where = run(sys.executable, "-c", "import lsm_duck; print(lsm_duck.__file__)", **options)
    assert where.startswith(str(installed))
    command = installed / "wheel/bin/lsm-duck"
    output = run(command, "demo", **options)
    assert "synthetic" in output
    assert "report.html" in output
    assert (tmp_path / "demo/report.html").stat().st_size > 100_000

    options["cwd"] = tmp_path / "demo"
    for model, flux, driver in [("thirsty", "Qle", "VPD"), ("stirred", "Qh", "Wind")]:
        assert driver in run(command, "explain", model, "--flux", flux, **options)
    query = "select model, words from conditions where flux = 'Qle' and rank = 1"
    first = dict(
        row.split(",") for row in run(command, "sql", query, "--format=csv", **options).splitlines()
    )
    assert re.search("soil_water up to|days_since_rain above", first["shallow"])
    assert not {"sound", "deepened"} & first.keys()
