import os
import sys
from pathlib import Path

import pytest

from replaudit.refusal import Refusal

PIPELINE = {
    "1 make.py": "open('made.txt', 'w').write('made\\n')\nopen('old.txt', 'w').write('new')",
    "2 use.r": "cat(readLines('made.txt')); invisible(file.remove('data/gone.txt'))",
    "old.txt": "old",
    "data/gone.txt": "x",
    "data/kept.txt": "x",
    "extra.do": "reg y x",
}


def snapshot(root: Path, without: Path):
    return {
        path: (path.stat().st_mode, path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns))
        for path in root.rglob("*")
        if not path.is_relative_to(without)
    }


@pytest.mark.parametrize("sandboxed", [True, False])
def test_scripts_share_one_copy(bench, sandboxed):
    runs = bench.run(PIPELINE, sandboxed=sandboxed)
    assert [(run.script, run.language, run.status) for run in runs] == [
        ("1 make.py", "Python", "ok"),
        ("2 use.r", "R", "ok"),
        ("extra.do", "Stata", "skipped"),
    ]
    assert (bench.out / runs[1].log).read_text() == "made"
    assert "Stata code is not run" in runs[2].cause
    assert bench.written() == ["made.txt", "old.txt"]
    assert sorted(os.listdir(bench.out)) == ["logs", "trace", "written"]


def test_each_script_is_traced_under_its_number(bench):
    bench.run(PIPELINE)
    assert {path.name[:2] for path in bench.out.glob("trace/*.jsonl")} == {"1-", "2-"}
    assert not (bench.out / "trace" / "files").exists()


@pytest.mark.parametrize("sandboxed", [True, False])
def test_a_read_only_folder_that_holds_the_output_is_unchanged(bench, sandboxed):
    bench.write(PIPELINE)
    bench.out = bench.root / "audit"
    bench.out.mkdir()
    for path in [*snapshot(bench.root, bench.out), bench.root]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    before = snapshot(bench.root, bench.out)
    runs = bench.run({}, sandboxed=sandboxed)
    assert [run.status for run in runs] == ["ok", "ok", "skipped"]
    assert snapshot(bench.root, bench.out) == before


def test_a_link_within_the_study_leads_into_the_copy(bench):
    bench.write({"data.txt": "old"})
    (bench.root / "link.txt").symlink_to(bench.root / "data.txt")
    bench.run({"a.py": "open('link.txt', 'w').write('new')"}, sandboxed=False)
    assert (bench.root / "data.txt").read_text() == "old"
    assert bench.written() == ["data.txt"]


def test_what_a_study_leaves_is_not_followed(bench, tmp_path):
    private = tmp_path / "private"
    private.mkdir(mode=0o700)
    (private / "diary").write_text("dear diary")
    code = f"""
import os
for folder in (".", "/trace"):
    os.symlink({str(private)!r}, folder + "/folder")
    os.symlink({str(private / "diary")!r}, folder + "/9-9.jsonl")
    os.mkfifo(folder + "/pipe")
os.mkdir("locked")
open("locked/result", "w").close()
os.chmod("locked", 0)
assert os.system("mkdir -p " + "deep/" * 1500) == 0
"""
    (run,) = bench.run({"a.py": code})
    assert run.status == "ok"
    assert bench.written() == ["locked/result"]
    assert all(path.is_file() and not path.is_symlink() for path in bench.out.glob("trace/*"))
    assert (private / "diary").read_text() == "dear diary"
    assert private.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("script", "code", "cause"),
    [
        ("a.py", "print(1)\n1 / 0", "It failed with: ZeroDivisionError: division by zero"),
        ("a.py", "x = (", "SyntaxError"),
        ("a.py", "raise SystemExit(7)", "exit status 7"),
        ("a.py", "import os\nos.abort()", "crashed"),
        ("a.py", "__import__('absent')", "needs the package absent"),
        ("a.R", "message('fine'); stop('no data')", "no data"),
        ("a.R", "x <- )", "unexpected"),
        ("a.R", "do.call('library', list('absent'))", "needs the package absent"),
    ],
)
def test_a_failure_has_a_cause_and_later_scripts_run(bench, script, code, cause):
    failed, later = bench.run({script: code, "b.py": "print('later')"})
    assert (failed.status, later.status) == ("failed", "ok")
    assert cause in failed.cause
    assert "Traceback" not in failed.cause
    assert "fine" not in failed.cause


def test_a_script_starts_in_its_own_folder_if_its_paths_need_that(bench):
    bench.run({"code/a.R": "cat(readLines('../data/a.txt'))", "data/a.txt": "found\n"})
    assert bench.printed() == "found"


def test_a_master_finds_the_other_language(bench):
    master = "import subprocess\nsubprocess.run(['Rscript', 'fit.R'], check=True)"
    (run,) = bench.run({"master.py": master, "fit.R": "cat(MASS::fractions(2))"})
    assert (run.status, bench.printed()) == ("ok", "2")


def test_code_in_other_languages_needs_no_environment(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("REPLAUDIT_CACHE", str(tmp_path / "cache"))
    (run,) = bench.run({"a.m": "x = 1"})
    assert run.status == "skipped"
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"python": Path("nowhere/python")}, "is not a program"),
        ({"rscript": Path(sys.executable)}, "does not run R code"),
    ],
)
def test_a_wrong_interpreter_is_refused(bench, options, message):
    with pytest.raises(Refusal, match=message):
        bench.run({"a.py": "1"}, **options)


def test_workers_and_plots_work_in_the_sandbox(bench):
    runs = bench.run(
        {
            "a.R": "workers <- parallel::makeCluster(1)\n"
            "cat(parallel::clusterEvalQ(workers, 6 * 7)[[1]]); parallel::stopCluster(workers)\n"
            "png('r.png'); plot(1, main = 'é'); invisible(dev.off())",
            "b.py": "import joblib, matplotlib.pyplot as plt\n"
            "print(joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (-1, -2)))\n"
            "plt.plot([1]); plt.show(); plt.savefig('python.png')",
        }
    )
    assert [run.cause for run in runs] == [None, None]
    assert bench.printed() == "42[1, 2]\n"
    assert bench.written() == ["python.png", "r.png"]
