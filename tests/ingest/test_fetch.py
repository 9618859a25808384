"""`fetch`, against a THREDDS look-alike on loopback."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from lsm_duck.cli import download as thredds
from lsm_duck.cli import main

NAMES = [
    f"{kind}/{site}_2001-2002_FLUXNET2015_{kind}.nc"
    for site in ("US-Ha1", "US-Ha10")
    for kind in ("Met", "Flux")
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        name = self.path.partition("v1-0/")[2]
        if name.endswith("catalog.xml"):
            listed = [n for n in (*NAMES, *server.extra) if n.startswith(name.split("/")[0])]
            sets = "".join(f'<dataset urlPath="{thredds.COLLECTION}/{n}"/>' for n in listed)
            return self.reply(200, f'<catalog xmlns="urn:thredds">{sets}</catalog>'.encode())
        server.requests.append((name, self.headers["Range"]))
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, int):
            return self.reply(fault, b"")
        body = b"<html>Log in</html>" if fault == "page" else server.content(name)
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "")
        if not (asked and server.ranges and self.headers["If-Range"] == server.tag):
            return self.reply(200, body, fault)
        if int(asked[1]) >= len(body):
            return self.reply(416, b"")
        span = f"bytes {asked[1]}-{len(body) - 1}/{len(body)}"
        return self.reply(206, body[int(asked[1]) :], fault, span)

    def reply(self, status, body, fault=None, span=None):
        self.send_response(status)
        self.send_header("ETag", self.server.tag)
        if fault != "cut, no length":
            self.send_header("Content-Length", str(len(body)))
        if span:
            self.send_header("Content-Range", span)
        self.end_headers()
        self.wfile.write(body[:1000] if str(fault).startswith("cut") else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(thredds, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.extra = [], [], []
        server.ranges, server.tag = True, '"1"'
        server.content = lambda name: f"CDF {server.tag} {name}".encode() * 100
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(server, tmp_path):
    def invoke(*arguments):
        address = f"http://127.0.0.1:{server.server_port}/thredds"
        options = ["--server", address, "--to", str(tmp_path / "data")]
        return CliRunner().invoke(main, ["fetch", *options, *arguments], catch_exceptions=False)

    return invoke


def held(tmp_path):
    files = (path for path in tmp_path.rglob("*.nc"))
    return {path.relative_to(tmp_path / "data").as_posix(): path.read_bytes() for path in files}


def whole(server, names):
    return {name: server.content(name) for name in names}


def test_chosen_sites_and_then_the_rest(server, fetch, tmp_path):
    assert "10.5194/essd-14-449-2022" in fetch("us-ha1").stdout
    assert held(tmp_path) == whole(server, NAMES[:2])
    assert "2 files downloaded, 2 already" in fetch().stdout
    assert held(tmp_path) == whole(server, NAMES)
    assert len(server.requests) == 4


def test_an_unknown_site(server, fetch):
    result = fetch("US-Ha2")
    assert (result.exit_code, server.requests) == (1, [])
    assert "Did you mean `US-Ha1`" in result.stderr


@pytest.mark.parametrize("ranges", [True, False])
def test_retries_resume(server, fetch, tmp_path, ranges):
    server.faults, server.ranges = [503, "cut", "cut"], ranges
    assert fetch("US-Ha1").exit_code == 0
    assert held(tmp_path) == whole(server, NAMES[:2])
    last = "bytes=2000-" if ranges else "bytes=1000-"
    assert [span for _, span in server.requests[:4]] == [None, None, "bytes=1000-", last]


@pytest.mark.parametrize("tag", ['"1"', '"2"'])
def test_a_later_run_resumes_unless_the_file_changed(server, fetch, tmp_path, tag):
    server.faults = ["cut", "cut"]
    assert fetch("US-Ha1", "--retries", "0").exit_code == 1
    assert held(tmp_path) == {}
    server.tag = tag
    assert fetch("US-Ha1").exit_code == 0
    assert held(tmp_path) == whole(server, NAMES[:2])
    assert server.requests[-1][1] == "bytes=1000-"
    assert not list(tmp_path.rglob("*.part"))


@pytest.mark.parametrize("fault", [404, "page", "cut, no length"])
def test_a_failed_file_gets_no_name_and_the_rest_arrive(server, fetch, tmp_path, fault):
    server.faults = [fault]
    result = fetch("--retries", "0")
    assert result.exit_code == 1
    assert NAMES[0] in result.stderr
    assert held(tmp_path) == whole(server, NAMES[1:])


def test_no_path_in_the_listing_leaves_the_folder(server, fetch, tmp_path):
    server.extra = ["Met/../../XX-Out_1_Met.nc", "Met/..\\XX-Out_1_Met.nc", "Met/notes.txt"]
    assert fetch().stderr.count("Ignored") == 3
    assert held(tmp_path) == whole(server, NAMES)


def test_size_limit(server, fetch, tmp_path, monkeypatch):
    monkeypatch.setattr(thredds, "MAX_FILE_BYTES", 100)
    assert "the limit" in fetch("US-Ha1").stderr
    assert held(tmp_path) == {}
