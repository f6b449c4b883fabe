import http.server
import subprocess
import threading
from datetime import date
from functools import partial
from types import SimpleNamespace

import pytest
from r_repositories import publish

from replaudit.sandbox.environments.r import library, repositories
from replaudit.sandbox.environments.request import Request
from replaudit.sandbox.isolation.choice import find_sandbox


class Services(http.server.SimpleHTTPRequestHandler):
    """Posit's package manager gives the source unless it has a binary and R is asking."""

    def do_GET(self):
        self.server.asked.append(self.path)
        is_r = self.headers["User-Agent"].startswith("R/4.")
        if not (is_r and (self.server.root / self.path[1:]).exists()):
            self.path = self.path.replace("/__linux__/manylinux_2_28", "")
        super().do_GET()

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def plain_r(rscript):
    return library.cached_r(["dplyr"], print)


@pytest.fixture
def services(tmp_path, monkeypatch, plain_r):
    """All three on the loopback, and a cache of the test's own for what comes from them."""
    root = tmp_path / "served"
    served = SimpleNamespace(sandbox=find_sandbox(print), asked=[])
    served.cran, served.snapshots, served.bioconductor = root / "c", root / "p", root / "b"
    served.software = served.bioconductor / "packages/3.22/bioc"
    for each in (served.cran, served.snapshots / "latest", served.software):
        publish(each, "idle")
    release = repositories.bioconductor_release(plain_r.version, date.today())
    if not (in_use := served.bioconductor / "packages" / release).exists():
        in_use.symlink_to("3.22")
    handler = partial(Services, directory=root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.root, server.asked = root, served.asked
        for name, folder in {"CRAN": "c", "CRAN_SNAPSHOTS": "p", "BIOCONDUCTOR": "b"}.items():
            address = f"http://127.0.0.1:{server.server_port}/{folder}"
            monkeypatch.setenv(f"REPLAUDIT_{name}", address)
        monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        server.shutdown()


@pytest.fixture
def install(services, plain_r, monkeypatch):
    """Adds packages to an R that is already there."""
    monkeypatch.setattr(library, "requested_r", lambda *asked: plain_r)

    def install(*packages, progress=print, **terms):
        return library.complete_r(Request(frozenset(packages), **terms), services.sandbox, progress)

    return install


@pytest.fixture
def printed():
    def printed(r, code):
        command = [r.executable, "--vanilla", "-e", f"cat({code})"]
        variables = {"PATH": "/usr/bin:/bin", **r.variables}
        return subprocess.run(command, env=variables, capture_output=True, text=True).stdout

    return printed
