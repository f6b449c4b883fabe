"""Pins and eras, against an index that the tests make."""

import shutil
import subprocess
import zipfile
from datetime import date

import pytest

from replaudit.provenance.provenance import Provenance
from replaudit.sandbox.environments.python import bytecode, installer
from replaudit.sandbox.environments.python import versions as python_versions
from replaudit.sandbox.environments.r import versions as r_versions
from replaudit.sandbox.environments.request import Request
from replaudit.sandbox.isolation.choice import find_sandbox
from replaudit.sandbox.running.retries import retries
from replaudit.study.folder import open_study

CARELESS = "import os.path, sys, inner\ntry:\n    import unused\nexcept ImportError:\n    pass\n"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Wheels of `shown`, which needs `inner`, of `unused`, and of one that does not declare it."""
    folder = tmp_path / "index"
    for name in ("shown", "inner", "unused", "careless", "fussy"):
        (folder / name).mkdir(parents=True)
        for version in ("1.0", "2.0", "3.0"):
            about = f"{name}-{version}.dist-info"
            needs = {"shown": "Requires-Dist: inner\n", "fussy": "Requires-Dist: inner<2\n"}.get(
                name, ""
            )
            imports = CARELESS if name == "careless" else ""
            with zipfile.ZipFile(
                folder / name / f"{name}-{version}-py3-none-any.whl", "w"
            ) as wheel:
                wheel.writestr(f"{name}.py", f"{imports}print('{name}', {version})")
                wheel.writestr(
                    f"{about}/METADATA",
                    f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
                )
                wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
                wheel.writestr(f"{about}/RECORD", f"{name}.py,,")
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
    assert (
        "shown 1.5, which could not be installed. It ran with 2.0" in done.interventions[0].message
    )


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


def test_a_pin_that_clashes_costs_no_other():
    pins = {"dplyr": "==1.1.2", "vctrs": "==0.4.1", "glue": "==1.6.2"}
    solved = r_versions.solve(Request(frozenset({"dplyr"}), pins, "==4.2.3"))
    chosen = {each.name.normalized[2:]: f"=={each.version}" for each in solved}
    assert {name for name in pins if chosen[name] == pins[name]} == {"dplyr", "glue"}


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


def test_a_package_that_no_import_names_is_installed_for_a_second_run(bench, index, tmp_path):
    code = "__import__('in' + 'ner')\n__import__('own')"
    done = bench.rerun({"a.py": code, "lib/own.py": "def f(): ..."})
    (retry,) = retries(open_study(bench.root), done, Provenance.read(done.trace).trace, ())
    options = retry.options
    assert options.extras == {("Python", "inner")}
    bench.out = tmp_path / "again"
    bench.rerun({}, **vars(options))
    assert bench.printed() == "inner 3.0\n"


def test_what_a_package_imports_and_does_not_declare_comes_with_it(bench, index):
    done = bench.rerun({"a.py": "import careless"})
    assert bench.printed() == "inner 3.0\ncareless 3.0\n"
    assert "unused" not in done.interpreters["Python"].versions


def test_an_extra_is_added_to_what_is_there_unless_that_must_change(index, monkeypatch, tmp_path):
    monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path / "cache"))
    installer.cached_python(["shown"], print)

    def with_extra(name):
        steps, request = [], Request(frozenset({"shown", name}), extras=frozenset({name}))
        python = installer.install(request, None, steps.append)
        printed = subprocess.check_output(
            [python.executable, "-c", "import shown, inner"], text=True
        )
        return (
            [step.split()[0] for step in steps],
            printed,
            python.unavailable,
            name in python.versions,
        )

    assert with_extra("unused") == (["Adding"], "shown 3.0\ninner 3.0\n", set(), True)
    assert with_extra("absent") == (["Adding"], "shown 3.0\ninner 3.0\n", {"absent"}, False)
    assert with_extra("fussy") == (["Adding", "Installing"], "shown 3.0\ninner 1.0\n", set(), True)


def test_a_namesake_in_the_index_does_not_stand_in_for_an_address(bench, index):
    listed = "git+https://example.org/ann/shown.git"
    (failure,) = bench.rerun({"a.py": "import shown", "requirements.txt": listed}).causes
    assert "it comes from example.org/ann/shown" in failure.message


def test_a_source_that_is_listed_is_built_in_the_sandbox(index, monkeypatch, tmp_path):
    with monkeypatch.context() as public:
        public.delenv("UV_DEFAULT_INDEX")
        builder = installer.cached_python(["pip", "setuptools", "wheel"], print)
    monkeypatch.setattr(installer, "cached_python", lambda *_, progress: builder)
    monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path / "cache"))
    outside, folder = tmp_path / "outside", tmp_path / "plain-1.0"
    folder.mkdir()
    (folder / "plain.py").write_text("import inner")
    (folder / "setup.py").write_text(
        f"import os, setuptools\nos.system('touch {outside}')\nsetuptools.setup("
        "name='plain', version='1.0', py_modules=['plain'], install_requires=['inner<3'])"
    )
    shutil.make_archive(tmp_path / "index/plain/plain-1.0", "gztar", tmp_path, folder.name)
    link = '<a href="plain-1.0.tar.gz">plain-1.0.tar.gz</a>'
    (tmp_path / "index/plain/index.html").write_text(link)
    names, sandbox = frozenset({"plain"}), find_sandbox(print)

    assert installer.install(Request(names), sandbox, print).unavailable == names
    python = installer.install(Request(names, {"plain": "==0.9"}, listed=names), sandbox, print)
    assert subprocess.check_output([python.executable, "-c", "import plain"]) == b"inner 2.0\n"
    assert not outside.exists()


def test_equal_sources_share_their_bytecode(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "good.py").write_text("x = 1")
        (tmp_path / name / "bad.py").write_text("print 1")
        bytecode.main(tmp_path / name, tmp_path / "store")
    first, second = tmp_path.glob("*/__pycache__/*")
    assert first.samefile(second)
