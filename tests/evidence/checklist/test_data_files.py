from checklists import checklist_of, places
from results import run
from traces import TraceBuilder

from replaudit.provenance import events


def test_readers_and_writers_come_from_the_source(tmp_path):
    files = {
        "a.R": 'read.csv("b/d.csv")\nsaveRDS(d, "fit.rds")\nlist.files("waves")\nscan("n.txt")',
        "b.do": "use panel",
        **dict.fromkeys(("a/d.csv", "b/d.csv", "fit.rds", "panel.dta", "waves/w.sav"), "123"),
        **dict.fromkeys(("n.txt", "notes.txt"), "123"),
    }
    data = checklist_of(tmp_path, files).data
    assert {f.file: (places(f.read), places(f.written), places(f.named)) for f in data} == {
        "a/d.csv": ([], [], []),
        "b/d.csv": (["a.R:1"], [], []),
        "fit.rds": ([], ["a.R:2"], []),
        "n.txt": (["a.R:4"], [], []),
        "panel.dta": (["b.do:1"], [], []),
        "waves/w.sav": ([], [], ["a.R:3"]),
    }
    assert {(each.size, each.rows) for each in data} == {(3, None)}


def test_the_trace_gives_rows_and_the_readers_of_computed_names(tmp_path):
    trace = TraceBuilder()
    trace.source("d.csv", rows=40, line=7)
    trace.add(events.Write, path="new.csv", line=8)
    (tmp_path / "written").mkdir()
    (tmp_path / "written/new.csv").write_text("12345")
    files = {"study.R": "read.csv(name)", "d.csv": ""}
    old, new = checklist_of(tmp_path, files, trace, [run("study.R")], writers={"new.csv": 1}).data
    assert (old.rows, places(old.read), old.read[0].traced) == (40, ["study.R:7"], True)
    assert (new.file, new.size, new.shipped) == ("new.csv", 5, False)
    assert places(new.written) == ["study.R:8"]


def test_a_name_that_is_not_utf_8_can_be_saved(tmp_path):
    (found,) = checklist_of(tmp_path, {"a.R": "1", "caf\udce9.csv": ""}).data
    assert found.file == "caf?.csv"


def test_like_files_are_folded(tmp_path):
    files = {f"raw/s{n}/trials.csv": "12" for n in range(30)}
    files |= {"a.py": 'pd.read_csv(f"raw/{s}/trials*.csv")', "raw/key.csv": ""}
    data = checklist_of(tmp_path, files).data
    assert [(each.file, each.count, each.size) for each in data] == [
        ("raw/key.csv", 1, 0),
        ("raw/**/*.csv", 30, 60),
    ]
