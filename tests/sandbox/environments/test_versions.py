"""Pins, eras and sources, against an index and a repository that the tests make."""

import io
import socket
import tarfile
import zipfile
from datetime import date

import pytest

from replaudit.provenance.provenance import Provenance
from replaudit.sandbox.environments.python import bytecode
from replaudit.sandbox.environments.python import versions as python_versions
from replaudit.sandbox.environments.r import cran
from replaudit.sandbox.environments.r import versions as r_versions
from replaudit.sandbox.environments.request import Request
from replaudit.sandbox.running.retries import retries
from replaudit.study.folder import open_study


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Wheels of `shown`, which needs `inner`, and of `unused`."""
    folder = tmp_path / "index"
    for name in ("shown", "inner", "unused"):
        (folder / name).mkdir(parents=True)
        for version in ("1.0", "2.0", "3.0"):
            about = f"{name}-{version}.dist-info"
            needs = "Requires-Dist: inner\n" if name == "shown" else ""
            with zipfile.ZipFile(
                folder / name / f"{name}-{version}-py3-none-any.whl", "w"
            ) as wheel:
                wheel.writestr(f"{name}.py", f"print('{name}', {version})")
                wheel.writestr(
                    f"{about}/METADATA",
                    f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
                )
                wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
                wheel.writestr(f"{about}/RECORD", "")
        links = [f'<a href="{file.name}">{file.name}</a>' for file in (folder / name).iterdir()]
        (folder / name / "index.html").write_text("".join(links))
    monkeypatch.setenv("UV_DEFAULT_INDEX", folder.as_uri())


def test_pins_hold_and_a_frozen_list_installs_only_what_is_imported(bench, index, tmp_path):
    frozen = "".join(f"absent{n}==1\n" for n in range(200))
    listed = f"--index-url {tmp_path.as_uri()}\nshown==2.0\ninner==1.0\nunused==1.0\n{frozen}"
    done = bench.rerun({"a.py": "import shown", "requirements.txt": listed})
    versions = done.interpreters["Python"].versions
    assert (bench.printed(), versions["inner"]) == ("shown 2.0\n", "1.0")
    assert "unused" not in versions
    assert [(each.file, each.line) for each in done.interventions] == [("requirements.txt", 1)]


def test_a_pin_that_cannot_be_had_gives_the_nearest_and_says_so(bench, index):
    done = bench.rerun({"a.py": "import shown", "requirements.txt": "shown==1.5"})
    assert bench.printed() == "shown 2.0\n"
    assert "shown==1.5 could not be installed, so 2.0" in done.interventions[0].message


def test_old_pins_get_a_python_and_partners_of_their_time():
    python, versions = python_versions.solve(Request(frozenset({"pandas"}), {"pandas": "==1.1.5"}))
    assert (python, versions["pandas"], versions["numpy"][:2]) == ("3.9", "1.1.5", "1.")


def test_wide_ranges_do_not_make_a_study_old():
    pins = {"numpy": ">=1.22,<4", "pandas": ">=1.5,<3"}
    _, versions = python_versions.solve(Request(frozenset({"pandas", "scipy"}), pins))
    assert (versions["numpy"][:2], versions["pandas"][:3]) == ("2.", "2.3")


def test_an_old_program_does_not_overwrite_its_newer_library():
    records = r_versions.conda.solve(["sqlite <3.60", "libsqlite"])
    chosen = {each.name.normalized: each.version for each in records}
    assert chosen["sqlite"] == chosen["libsqlite"]
    old = [*r_versions.conda.solve(["sqlite 3.32.*"]), *r_versions.conda.solve(["libsqlite"])]
    assert [each[:11] for each in r_versions.conda._unsplit(old)] == ["sqlite >=3."]


def test_an_era_gets_the_versions_of_its_day():
    python, versions = python_versions.solve(Request(frozenset({"pandas"}), era=date(2020, 6, 1)))
    assert (python, versions["pandas"]) == ("3.8", "1.0.4")
    assert int(versions["setuptools"].partition(".")[0]) < 81


def test_a_lock_chooses_r_and_its_packages():
    request = Request(frozenset({"dplyr"}), {"dplyr": "==1.1.2"}, "==4.1.0")
    chosen = {each.name.normalized: str(each.version) for each in r_versions.solve(request)}
    assert (chosen["r-base"][:3], chosen["r-dplyr"]) == ("4.2", "1.1.2")


@pytest.mark.parametrize(("era", "chosen"), [(None, "4.5"), (date(2021, 1, 1), "4.4")])
def test_r_is_of_the_version_that_has_the_most_packages(monkeypatch, era, chosen):
    series = {"recommended": "2345", "aged": "2", "tables": "345", "errors": "45"}
    builds = {f"r-{n}": {(f"4.{k}", f"r4{k}_0") for k in minors} for n, minors in series.items()}
    monkeypatch.setattr(r_versions.conda, "builds", lambda names: builds)
    monkeypatch.setattr(
        r_versions.conda, "solve", lambda specs, *_: [] if "r-aged" in specs else specs
    )
    specs = r_versions.solve(Request(frozenset({"aged", "tables", "errors"}), era=era))
    assert specs == [f"r-base {chosen}.*", "r-recommended", "r-errors", "r-tables"]


def publish(folder, name, version, code, imports=""):
    description = (
        f"Package: {name}\nVersion: {version}\nTitle: T\nDescription: D.\nLicense: MIT\n"
        f"Author: A\nMaintainer: A <a@example.org>\nImports: stats{imports}\n"
    )
    files = {"DESCRIPTION": description, "NAMESPACE": "exportPattern('.')", "R/code.R": code}
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(folder / f"{name}_{version}.tar.gz", "w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    with (folder / "PACKAGES").open("a") as packages:
        packages.write(f"{description}\n")


def test_what_conda_forge_lacks_is_built_in_the_sandbox(bench, tmp_path, monkeypatch):
    contrib, outside = tmp_path / "cran/src/contrib", tmp_path / "outside"
    publish(contrib, "madeinner", "1.0", f"file.create('{outside}'); half <- function() 21")
    publish(contrib, "madeouter", "2.0", "f <- function() 2 * madeinner::half()", ", madeinner")
    monkeypatch.setenv("REPLAUDIT_CRAN", str(tmp_path / "cran"))
    done = bench.rerun({"a.R": "cat(madeouter::f())"})
    assert bench.printed() == "42"
    assert "madeinner 1.0, madeouter 2.0" in done.interventions[0].message
    assert not outside.exists()
    assert not list(done.interpreters["R"].needs[0].glob("lib/R/library/made*"))


def test_a_pinned_source_comes_from_the_archive(tmp_path, monkeypatch):
    monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path / "cache"))
    publish(tmp_path / "src/contrib", "made", "2.0", "")
    publish(tmp_path / "src/contrib/Archive/made", "made", "1.0-3", "", ", other (>= 1.2)")
    repository = cran.Repository(tmp_path.as_uri())
    old = repository.source("made", "==1.0.3")
    assert (old.version, old.needs) == ("1.0-3", {"stats": "", "other": "1.2"})
    assert repository.source("made").version == "2.0"
    assert repository.source("made", "==1.5") is None


def test_a_silent_repository_is_asked_once(tmp_path, monkeypatch):
    monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(cran, "_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        assert [cran.Repository(address).source("made") for _ in range(3)] == [None] * 3
        server.setblocking(False)
        server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_package_that_no_import_names_is_installed_for_a_second_run(bench, index, tmp_path):
    code = "__import__('in' + 'ner')\n__import__('own')"
    done = bench.rerun({"a.py": code, "lib/own.py": "def f(): ..."})
    (retry,) = retries(open_study(bench.root), done, Provenance.read(done.trace).trace, ())
    options = retry.options
    assert options.extras == {("Python", "inner")}
    bench.out = tmp_path / "again"
    bench.rerun({}, **vars(options))
    assert bench.printed() == "inner 3.0\n"


def test_equal_sources_share_their_bytecode(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "good.py").write_text("x = 1")
        (tmp_path / name / "bad.py").write_text("print 1")
        bytecode.main(tmp_path / name, tmp_path / "store")
    first, second = tmp_path.glob("*/__pycache__/*")
    assert first.samefile(second)
