import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from replaudit.refusal import Refusal
from replaudit.sandbox.environments import cache, conda
from replaudit.sandbox.environments.cache import Manifest
from replaudit.sandbox.environments.python.installer import cached_python
from replaudit.sandbox.environments.r.library import cached_r


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path / "cache"))


def holding(*names, **fields):
    return lambda prefix: Manifest(frozenset(names), **fields)


def never(_):
    pytest.fail("Nothing should be installed.")


def test_a_cached_environment_serves_any_study_that_it_satisfies(rscript, python):
    assert cached_r(["caret", "ggplot2"], never).executable.exists()
    assert cached_python(["pandas", "patsy"], never).executable.exists()


def test_the_smallest_environment_is_chosen(empty_cache):
    small = cache.environment("kind", ["a"], holding("a"), print)
    cache.environment("kind", ["b"], holding("a", "b"), print)
    assert cache.environment("kind", ["a"], never, print) == small


def test_an_unavailable_package_is_tried_again_only_after_a_while(empty_cache):
    missing = frozenset("a")
    old = cache.environment("kind", ["a"], holding(unavailable=missing, made=0), print)
    new = cache.environment("kind", ["a"], holding(unavailable=missing), print)
    assert new != old
    assert cache.environment("kind", ["a"], never, print) == new


def test_a_killed_install_is_cleared_away(empty_cache):
    killed = (
        "import os\nfrom replaudit.sandbox.environments.cache import environment\n"
        "environment('kind', [], lambda prefix: ((prefix / 'half').touch(), os._exit(9)), print)"
    )
    assert subprocess.run([sys.executable, "-c", killed]).returncode == 9
    assert list(cache.cache_folder().rglob("half"))
    made = cache.environment("kind", [], holding("a"), print)
    assert made.manifest.installed == {"a"}
    assert not list(cache.cache_folder().rglob("half"))


def test_audits_at_once_survive_one_that_is_killed_while_it_installs(empty_cache):
    install = "from replaudit.sandbox.environments.python.installer import cached_python as made\n"
    install += "print(made(['six'], lambda step: None).executable)"
    stall = (
        "import time\nfrom replaudit.sandbox.environments.python import installer\n"
        "real = installer._install_wheels\n"
        "installer._install_wheels = lambda *a: (real(*a[:3], {}), "
        "print(flush=True), time.sleep(600))\n"
    )

    def start(code):
        return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)

    with start(stall + install) as killed:
        killed.stdout.readline()
        others = [start(install), start(install)]
        killed.kill()
    (executable,) = {each.communicate()[0].strip() for each in others}
    assert subprocess.run([executable, "-c", "import six"]).returncode == 0
    assert len(list(cache.cache_folder().glob("environments/*/*/"))) == 1


def test_two_audits_at_once_install_once(empty_cache):
    building, waiting = threading.Event(), threading.Event()

    def build(prefix):
        building.set()
        assert waiting.wait(60)
        return Manifest(frozenset("a"))

    with ThreadPoolExecutor() as pool:
        first = pool.submit(cache.environment, "kind", ["a"], build, print)
        assert building.wait(60)
        second = cache.environment("kind", ["a"], never, lambda _: waiting.set())
    assert first.result() == second


def test_only_wheels_are_installed_and_nothing_in_them_runs(empty_cache, tmp_path, monkeypatch):
    alarm = f"import os; os.mkdir({str(tmp_path / 'ran')!r})\n"
    index = tmp_path / "index"
    for name in ("built", "unbuilt"):
        (index / name).mkdir(parents=True)
    with zipfile.ZipFile(index / "built/built-1-py3-none-any.whl", "w") as wheel:
        for name in ("built.py", "built.pth", "sitecustomize.py"):
            wheel.writestr(name, alarm)
        wheel.writestr(
            "built-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: built\nVersion: 1"
        )
        wheel.writestr("built-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("built-1.dist-info/RECORD", "")
    with zipfile.ZipFile(index / "unbuilt/unbuilt-1.zip", "w") as source:
        source.writestr("unbuilt-1/setup.py", alarm)
    for file in list(index.glob("*/*")):
        (file.parent / "index.html").write_text(f'<a href="{file.name}">{file.name}</a>')
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.as_uri())

    interpreter = cached_python(["absent", "built", "unbuilt"], print)
    assert interpreter.unavailable == {"absent", "unbuilt"}
    assert list(interpreter.executable.parent.parent.rglob("built.*.pyc"))
    assert not (tmp_path / "ran").exists()
    assert cached_python([], print).executable != interpreter.executable


def test_a_package_that_conda_forge_lacks_leaves_the_rest(empty_cache):
    wanted = ["libzlib", "r-not.a.package"]
    made = conda.solved_environment(
        "trial", wanted, lambda some: conda.solve_most(["tzdata"], some), print
    )
    assert made.manifest.unavailable == {"r-not.a.package"}
    assert list(made.prefix.glob("lib/libz.*"))


def test_a_failed_install_is_refused_and_not_cached(empty_cache, tmp_path, monkeypatch):
    (tmp_path / "broken.toml").write_text("not settings")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "broken.toml"))
    with pytest.raises(Refusal, match="--python"):
        cached_python([], print)
    monkeypatch.delenv("UV_CONFIG_FILE")
    assert cached_python([], print).executable.exists()


def test_a_package_that_others_crowded_out_is_not_missing_for_another_study():
    asked = frozenset({"new", "aged", "nowhere"})
    manifest = cache.Manifest(
        frozenset({"new"}), asked - {"new"}, crowded_out=frozenset({"aged"}), asked=asked
    )
    assert manifest.satisfies(asked)
    assert manifest.satisfies({"new", "nowhere"})
    assert not manifest.satisfies({"aged"})
