"""Indexes that refuse, played by a server on the loopback."""

import hashlib
import http.server
import io
import json
import tarfile
import threading
import zipfile

import pytest
from rattler import Subdir

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import conda
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.python.installer import cached_python
from replaudit.sandbox.environments.r import library
from replaudit.sandbox.environments.request import Request


class Index(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.removeprefix("/token-sesame")
        refused = (status for part, status in self.server.refused.items() if part in path)
        body = self.server.files.get(path)
        status = next(refused, 404 if body is None else 200)
        body = body if status == 200 else b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def index(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        server.files, server.refused = {}, {}
        server.host = f"127.0.0.1:{server.server_port}"
        address = f"http://me:sesame@{server.host}/token-sesame"
        for name in ("UV_DEFAULT_INDEX", "REPLAUDIT_CRAN", "REPLAUDIT_CONDA_FORGE"):
            monkeypatch.setenv(name, address)
        monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def assert_named(words, index, status):
    assert f"http://{index.host} answered {status}" in words
    assert "sesame" not in words


def publish_wheel(index, name):
    content, file = io.BytesIO(), f"{name}-1-py3-none-any.whl"
    with zipfile.ZipFile(content, "w") as wheel:
        info = f"{name}-1.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")
    index.files[f"/{name}/"] = f'<a href="{file}">{file}</a>'.encode()
    index.files[f"/{name}/{file}"] = content.getvalue()


def publish_channel(index, **needs):
    listed = {}
    for name, depends in needs.items():
        about = {"name": name, "version": "1", "build": "0", "build_number": 0, "depends": depends}
        paths = {"paths": [], "paths_version": 1}
        content, file = io.BytesIO(), f"{name}-1-0.tar.bz2"
        with tarfile.open(fileobj=content, mode="w:bz2") as archive:
            for path, value in {"info/index.json": about, "info/paths.json": paths}.items():
                member = tarfile.TarInfo(path)
                member.size = len(text := json.dumps(value).encode())
                archive.addfile(member, io.BytesIO(text))
        index.files[f"/noarch/{file}"] = content.getvalue()
        listed[file] = about | {"sha256": hashlib.sha256(content.getvalue()).hexdigest()}
    for subdir, packages in (("noarch", listed), (Subdir.current(), {})):
        repodata = {"info": {"subdir": str(subdir)}, "packages": packages}
        index.files[f"/{subdir}/repodata.json"] = json.dumps(repodata).encode()


def conda_environment(wanted, progress):
    def solution(some):
        return conda.solve_most(["base"], sorted(some))

    return conda.solved_environment("trial", wanted, solution, progress)


def test_a_package_that_does_not_exist_is_no_refusal(index):
    found = cached_python(["absent"], print)
    assert (found.unavailable, found.refusals) == ({"absent"}, ())


@pytest.mark.parametrize("status", [401, 403, 429, 503])
def test_a_python_index_that_refuses_is_named_and_asked_again(index, status):
    publish_wheel(index, "made")
    index.refused = {"/": status}
    with pytest.raises(Refusal) as refusal:
        cached_python(["made"], print)
    assert_named(str(refusal.value), index, status)
    index.refused = {}
    assert not cached_python(["made"], print).unavailable


def test_one_blocked_wheel_leaves_the_rest_and_rebuilds_nothing(index):
    for name in ("made", "blocked"):
        publish_wheel(index, name)
    index.refused = {"/blocked/": 403}
    first, second = (cached_python(["made", "blocked"], print) for _ in range(2))
    assert (first.unavailable, first.executable) == ({"blocked"}, second.executable)
    assert_named(second.refusals[0], index, 403)
    index.refused = {}
    assert not cached_python(["made", "blocked"], print).unavailable


@pytest.mark.parametrize("part", ["/", "/base-1"])
def test_a_channel_that_refuses_what_is_required_is_named(index, part):
    publish_channel(index, base=[], extra=["base"])
    index.refused = {part: 403}
    with pytest.raises(Refusal) as refusal:
        conda_environment(["extra"], print)
    assert_named(str(refusal.value), index, 403)


@pytest.mark.parametrize("status", [403, 404])
def test_one_lacking_file_leaves_the_rest_and_rebuilds_nothing(index, status):
    publish_channel(index, base=[], fine=["base"], inner=[], outer=["inner >=1"])
    index.refused = {"/inner-1": status}

    def environment(progress):
        return conda_environment(["fine", "outer"], progress)

    first, second = environment(print), environment(pytest.fail)
    assert (first.manifest.installed, first.prefix) == ({"base", "fine"}, second.prefix)
    assert_named(second.refusals[0], index, status)
    index.refused = {}
    assert "outer" in environment(print).manifest.installed


@pytest.mark.parametrize(("part", "status"), [("/", 401), ("/", 502), ("made_1", 429)])
def test_a_cran_that_refuses_is_named_and_the_audit_goes_on(
    index, tmp_path, monkeypatch, part, status
):
    index.files["/src/contrib/PACKAGES"] = b"Package: made\nVersion: 1.0\n"
    index.refused = {part: status}
    plain = Interpreter(tmp_path / "Rscript", (tmp_path,), unavailable=frozenset({"made"}))
    monkeypatch.setattr(library, "requested_r", lambda *asked: plain)
    request = Request(frozenset({"made"}))
    r = library.complete_r(request, None, print)
    [refusal] = r.refusals
    assert_named(refusal, index, status)
    assert_named(r.reasons["made"], index, status)
    index.refused = {}
    assert not library.complete_r(request, None, print).refusals
