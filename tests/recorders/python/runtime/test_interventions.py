"""Folders as their authors ship them: notebooks, foreign paths, installers and screens."""

from textwrap import dedent

from recording import LAUNCHERS, record

from replaudit.provenance.events import Failure, Intervention, Source


def ship(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))


def lines(traced, kind):
    return [event.line for event in traced.provenance.trace.all(kind)]


def test_pathlib_globs_and_the_module_path_are_mapped_too(tmp_path, python):
    study = """
    import glob, os, sys
    from pathlib import Path
    print(Path("/content/drive/MyDrive/clean/votes.txt").read_text())
    print([os.path.basename(name) for name in glob.glob("~/paper/clean/*.txt")])
    sys.path.append("/Users/ann/paper/lib")
    import steps
    Path("/Users/ann/paper/raw/new.txt").write_text("new")
    """
    ship(tmp_path, {"raw/votes.txt": "raw", "clean/votes.txt": "clean", "lib/steps.py": ""})
    ship(tmp_path, {"study.py": study})
    traced = record(tmp_path, "study.py", python)
    assert (traced.stdout, traced.stderr) == ("clean\n['votes.txt']\n", "")
    assert lines(traced, Intervention) == [4, 5, 6, 8]
    assert (tmp_path / "raw/new.txt").read_text() == "new"


def test_tables_are_read_from_what_the_folder_ships(towns, python):
    study = """
    import io, numpy as np, pandas as pd
    import matplotlib
    matplotlib.use("TkAgg")
    import matplotlib.pyplot as plt
    from google.colab import drive, files
    drive.mount("/content/drive")
    print(pd.read_stata("survey.dta", convert_categoricals=False).b.tolist())
    df = pd.read_csv("https://example.invalid/main/towns.csv?raw=true")
    again = pd.read_csv(io.BytesIO(files.upload()["towns.csv"]))
    late = pd.concat([chunk for chunk in pd.read_csv("towns.csv", chunksize=25)][1:])
    df[:9].to_stata("out/few.dta")
    df[:7].to_json("out/few.json")
    for part in (again, late, pd.read_stata("out/few.dta"), pd.read_json("out/few.json")):
        np.polyfit(part.x, part.spend, 1)
    plt.plot(df.x)
    plt.savefig(r"C:\\Ann\\figures\\x.png")
    plt.show()
    """
    ship(towns, {"data/survey.tab": "a\tb\n1\t2\n", "study.py": study})
    traced = record(towns, "study.py", python)
    assert (traced.status, traced.stdout, traced.gaps) == (0, "[2]\n", [])
    assert {s.name for s in traced.provenance.trace.all(Source)} == {"data/survey.tab", "towns.csv"}
    rows = [traced.numbers(fit.outcome) for fit in traced.provenance.fits]
    assert [(part[0], part[-1]) for part in rows] == [(1, 60), (26, 60), (1, 9), (1, 7)]
    assert list(towns.rglob("x.png"))


def test_a_notebook_runs_from_its_plain_code_under_its_own_name(tmp_path, python, monkeypatch):
    code = """\
    get_ipython().system("pip install nothing && echo shell")
    get_ipython().run_line_magic("matplotlib", "inline")
    get_ipython().run_line_magic("env", "MODE=quick")
    get_ipython().run_line_magic("run", "steps.py 3")
    get_ipython().run_line_magic("cd", "/content/drive/My Drive/data")
    import os
    from IPython.display import HTML, display
    exec('print "two"\\nsize += "4"')

    display((os.environ["MODE"], size, os.listdir()))
    display(None)
    """
    steps = "import sys\nsize = sys.argv[1]\n"
    ship(tmp_path, {"code/n.ipynb": code, "study/n.ipynb": "{}", "study/steps.py": steps})
    ship(tmp_path, {"study/data/x.txt": ""})
    monkeypatch.setenv("REPLAUDIT_CODE", str(tmp_path / "code"))
    monkeypatch.setitem(LAUNCHERS, ".ipynb", "python/launch.py")
    traced = record(tmp_path / "study", "n.ipynb", python)
    assert (traced.status, traced.stdout) == (1, "shell\n('quick', '34', ['x.txt'])\n")
    assert [(f.file, f.line) for f in traced.provenance.trace.all(Failure)] == [("n.ipynb", 8)]
    assert lines(traced, Intervention) == [1, 5, 7]


def test_installers_and_pauses_do_nothing(tmp_path, python):
    study = """\
    import os, subprocess, sys, webbrowser
    subprocess.check_call([sys.executable, "-m", "pip", "install", "nothing"])
    assert os.system("pip install nothing") == 0
    webbrowser.open("report.html")
    breakpoint()
    sys.stdin = open(os.devnull)
    input()
    """
    ship(tmp_path, {"study.py": study})
    traced = record(tmp_path, "study.py", python)
    assert (traced.status, traced.gaps) == (0, [])
    assert lines(traced, Intervention) == [2, 3, 4, 5, 7]
