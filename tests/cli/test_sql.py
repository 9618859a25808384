import csv
import io
import json
import os
import pty
import signal
import subprocess
import time

import psutil
import pyarrow.parquet as pq
import pytest

from lsm_duck.lake.reader import Lake
from lsm_duck.lake.tables import TABLES
from lsm_duck.query.files import EXAMPLES
from tests.support.experiment import COMMAND

COUNT = "select count(*) as n from SITES"


@pytest.fixture
def sql(built, invoke):
    return lambda *arguments, **options: invoke("sql", "--lake", built.lake, *arguments, **options)


def test_the_lake_is_found_from_the_catalog_in_this_folder(built):
    assert "│     5 │" in built.run("sql", COUNT).stdout


def test_argument_standard_input_and_file_agree(sql, tmp_path):
    (tmp_path / "q.sql").write_text(f"\ufeff-- saved on Windows\r\n{COUNT};\r\n")
    results = [
        sql(COUNT, "--format", "csv"),
        sql("--format", "csv", input=COUNT),
        sql("-f", tmp_path / "q.sql", "--format", "csv"),
    ]
    assert [result.stdout for result in results] == ["n\n5\n"] * 3


def test_a_file_has_the_macros_and_quoted_values(sql, tmp_path):
    (tmp_path / "q.sql").write_text(
        "select {{ bin('Tair') }} as bin, {{ model }} as m from (select 290 as Tair)"
    )
    result = sql("-f", tmp_path / "q.sql", "--set", "model==1+1 'x'", "--format", "json")
    assert json.loads(result.stdout) == [{"bin": 8, "m": "=1+1 'x'"}]


def test_the_output_format_follows_the_name(sql, tmp_path):
    for name in ("a.csv", "a.json", "it's.parquet", "a.txt"):
        assert sql(COUNT, "-o", tmp_path / name).exit_code == 0
    assert (tmp_path / "a.csv").read_text() == "n\n5\n"
    assert json.loads((tmp_path / "a.json").read_text()) == [{"n": 5}]
    assert pq.read_table(tmp_path / "it's.parquet").to_pylist() == [{"n": 5}]
    assert "│     5 │" in (tmp_path / "a.txt").read_text()


def test_output_goes_through_a_link_but_never_over_a_pipe(sql, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "real.csv")
    sql(COUNT, "-o", tmp_path / "link.csv")
    assert (tmp_path / "real.csv").read_text() == "n\n5\n"
    os.mkfifo(tmp_path / "pipe.csv")
    assert "not an ordinary file" in sql(COUNT, "-o", tmp_path / "pipe.csv").stderr


def test_a_pivot_can_be_written(sql):
    result = sql("pivot (select best from models) on best using count(*)", "--format", "csv")
    assert result.stdout == "false,true\n5,2\n"


def test_a_failed_query_leaves_an_earlier_output(sql, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    assert sql("select site::int from sites", "-o", tmp_path / "a.csv").exit_code == 1
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.csv", "mine")]


def test_csv_holds_no_formula_and_json_no_nan(sql):
    result = sql(
        "select min(model) as \"@a\", -1.5 as b, '-2' as c, '-a' as d from models",
        "--format",
        "csv",
    )
    assert list(csv.reader(io.StringIO(result.stdout))) == [
        ["'@a", "b", "c", "d"],
        ["'=1+1 'x'", "-1.5", "-2", "'-a"],
    ]
    assert json.loads(sql("select 'nan'::double as x", "--format", "json").stdout) == [{"x": None}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["selec 1"], "syntax error"),
        (["from score"], "There is no table `score`. Did you mean `scores`"),
        (["select inm from scores"], "inmv"),
        (["-f", "absent.sql"], "There is no file"),
        (["-f", "worst_sites", "--set", "model=lsn"], "There is no model `lsn`"),
        (["from sites", "--format", "parquet"], "--output"),
        (["from sites", "-o", "a.xlsx"], "--format"),
        ([" "], "empty"),
        (["-f", "worst_sites", "--set", "modle=other"], "does not use `modle`"),
        (["--tables", "scors"], "Did you mean `scores`"),
    ],
)
def test_a_mistake_gives_one_message(sql, arguments, message):
    result = sql(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    "rest",
    [
        "errors where site = 'SY-Crop'",
        "errors e where e.model = 'lsm' and Site = 'SY-Crop' and error > 0",
        "simulations where model = '=1+1 ''x'''",
        "observations where site = 'nowhere'",
        "errors where site = 'SY-Crop' or model = 'lsm'",
        "errors where not site = 'SY-Crop'",
        "errors where site = 'sy-crop' collate nocase",
        "errors as e (site) where site = 'lsm'",
        "errors where model = 'lsm' and error>(select max(error) from errors where model < 'g')",
        "simulations a join simulations b using (site, time) where a.model = 'lsm'",
        "errors where site = 'SY-Crop'; select count(*) as n from errors",
    ],
)
def test_reading_fewer_files_never_changes_an_answer(built, sql, rest):
    query = f"select count(*) as n from {rest}"
    assert json.loads(sql(query, "--format", "json").stdout) == [{"n": built.rows(query)[0][0]}]


def test_the_tables_are_listed_with_their_columns(sql):
    assert "loss_cells: one row per" in sql("--tables").stdout
    assert "VPD_measured" in sql("--tables", "observations").stdout
    assert "errors" in sql("show tables", "--format", "csv").stdout.split()


def test_every_table_has_the_columns_of_its_definition(built):
    for name in Lake(built.lake).tables:
        found = [row[:2] for row in built.rows(f"describe {name}")]
        assert found == [(column.name, column.type) for column in TABLES[name].columns]


# That one needs an ensemble, and is tested with one.
EXAMPLE_NAMES = sorted({path.stem for path in EXAMPLES.glob("*.sql")} - {"ensemble_parameters"})


@pytest.mark.parametrize("example", EXAMPLE_NAMES)
def test_each_example_is_listed_and_gives_rows(sql, example):
    assert example in sql("--examples").stdout
    has_flux = "{{ flux }}" in (EXAMPLES / f"{example}.sql").read_text()
    rows = json.loads(
        sql("-f", example, *["--set", "flux=Qh"] * has_flux, "--format", "json").stdout
    )
    assert rows
    assert {row.get("flux", "Qh") for row in rows} >= {"Qh"}


def test_the_prompt_survives_a_mistake(built):
    keyboard, terminal = pty.openpty()
    os.write(
        keyboard, b"from nowhere;\nselect 6 * count(*) + 7\nfrom sites;\n.tables sites\n.quit\n"
    )
    result = subprocess.run(
        [*COMMAND, "sql"],
        cwd=built.folder,
        stdin=terminal,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert "There is no table `nowhere`" in result.stderr
    assert " 37 " in result.stdout
    assert "latitude" in result.stdout


@pytest.mark.parametrize("comment", ["-- How many?\n", "--sites, counted\r\n", "--\n"])
def test_a_query_may_start_with_a_comment(sql, comment):
    assert sql(comment + COUNT, "--format", "csv").stdout == "n\n5\n"


@pytest.mark.parametrize("output", [[], ["-o", "out.parquet"]])
def test_ctrl_c_ends_a_join_without_its_key(built, tmp_path, output):
    endless = "select sum(a.Qle * b.Qh * c.NEE) from simulations a, simulations b, observations c"
    command = [*COMMAND, "sql", "--lake", built.lake, f"copy (select 1) to 'begun'; {endless}"]
    process = psutil.Popen(
        [*command, *output],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job starts with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        while not (tmp_path / "begun").exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=10)[1].strip() == "Aborted!"
    finally:
        if process.poll() is None:
            process.kill()
    assert [path.name for path in tmp_path.iterdir()] == ["begun"]
