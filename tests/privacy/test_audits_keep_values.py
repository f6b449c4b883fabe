"""Whole audits, searched for values that few rows share."""

import gzip
import json
import random

import pytest
from auditing import write_study
from results import command

import replaudit
from replaudit.provenance import trace

FILES = {
    "a.py": """
        import pandas as pd
        from sklearn.metrics import confusion_matrix
        from sklearn.tree import DecisionTreeClassifier
        d = pd.read_csv("staff.csv")
        X = pd.get_dummies(d[["hours", "team", "who"]])
        tree = DecisionTreeClassifier(random_state=0).fit(X, d.post)
        print("Test", confusion_matrix(d.post, tree.predict(X)))
        d.pivot(index="team", columns="who", values="pay").to_csv("wide.csv")
        pd.read_csv("wide.csv").head()
        for who in d.who[:2]:
            d.head().to_csv(f"/home/me/slips/{who}.csv")
        tree.fit(d.pay.values, d.post)
        pd.to_numeric(open("letters.txt").read().split())
        """,
    "b.R": """
        d <- read.csv("staff.csv")
        m <- lm(pay ~ hours + post, d)
        invisible(predict(lm(pay ~ who, d[1:30, ]), d))
        """,
}
SECRETS = ("Zyx", "51234", "5.1234")


@pytest.fixture(scope="module")
def home(tmp_path_factory, python, rscript):
    home, rng = tmp_path_factory.mktemp("private"), random.Random(1)
    write_study(home / "study", FILES)
    posts = ["clerk"] * 24 + ["Zyxdean", "Zyxmayor", "Zyxnurse"] * 4 + ["porter"] * 24
    rows = (
        f"Zyx{n:02},{'red' if n % 2 else 'blue'},{post},{rng.uniform(20, 50):.2f},"
        f"{rng.uniform(3e4, 6e4) if n else 51234.56:.2f}"
        for n, post in enumerate(posts)
    )
    (home / "study/staff.csv").write_text("\n".join(["who,team,post,hours,pay", *rows]))
    (home / "study/letters.txt").write_text("Zyxunsampled")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trace, "_LARGEST_PLAIN", 0)
        options = ("--python", python, "--rscript", rscript, "--twice")
        done = command("audit", home / "study", "--out", home / "out", *options)
    assert done.exit_code == 1, done.output
    (home / "out/terminal").write_text(done.output)
    return home


def shared(out):
    files = (path for path in out.rglob("*") if path.is_file())
    return {
        path.relative_to(out).as_posix(): (gzip.decompress if path.suffix == ".gz" else bytes)(
            path.read_bytes()
        ).decode(errors="replace")
        for path in files
        if not {"logs", "written"} & {*path.relative_to(out).parts}
    }


def leaks(out):
    return [(name, each) for name, text in shared(out).items() for each in SECRETS if each in text]


def test_what_many_rows_share_and_the_kind_of_each_error_stay(home):
    events = "".join(text for name, text in shared(home / "out").items() if "jsonl" in name)
    assert "team_red" in events
    assert "postporter" in events
    first, second = (run.cause for run in replaudit.load(home / "out").runs)
    assert "Expected 2D array" in first
    assert second == (
        "It failed with: factor who has new levels [withheld]. "
        "The whole message is in logs/2-b.R.stderr."
    )


def test_no_rare_value_is_in_a_shared_file(home):
    assert leaks(home / "out") == []
    assert "Zyx00" in (home / "out/logs/withheld.json").read_text()


def test_a_value_that_comes_by_way_of_an_output_is_withheld(tmp_path, rscript):
    code = """
        d <- read.csv("staff.csv")
        write.csv(t(setNames(d$pay, d$who)), "wide.csv", row.names = FALSE)
        """
    staff = "who,pay\nZyx Lund,3.25\nthe rows,4.75\nshipped,1.5"
    wide = '"Zyx Lund","the rows","shipped"\n9.25,4.75,1.5'
    write_study(tmp_path / "study", {"a.R": code, "staff.csv": staff, "wide.csv": wide})
    [found] = replaudit.audit(tmp_path / "study", tmp_path / "out", rscript=rscript).findings
    assert found.message.count("withheld") == 1
    assert "Redrawn" not in command("report", tmp_path / "out").stdout
    assert leaks(tmp_path / "out") == []


def test_a_missing_package_is_not_named_if_a_row_gave_its_name(tmp_path, rscript):
    code = 'd <- read.csv("staff.csv")\nlibrary(d$who[1], character.only = TRUE)'
    write_study(tmp_path / "study", {"a.R": code, "staff.csv": "who,pay\nZyxlund,3\nZyxberg,4"})
    [run] = replaudit.audit(tmp_path / "study", tmp_path / "out", rscript=rscript).runs
    assert run.cause.startswith("It needs the package [withheld")
    assert leaks(tmp_path / "out") == []


def test_a_later_paper_is_matched_to_withheld_terms(home):
    before = replaudit.load(home / "out")
    assert "Redrawn" not in command("report", home / "out").stdout
    assert replaudit.load(home / "out") == before
    [events] = (home / "out/logs/events").glob("2-*")
    recorded = map(json.loads, gzip.decompress(events.read_bytes()).splitlines())
    value = next(each for each in recorded if each["event"] == "value")
    pairs = zip(value["terms"], value["columns"]["estimate"], strict=True)
    rows = "".join(f"| {term.replace('postZyx', '')} | {b:.2f} |\n" for term, b in pairs)
    (home / "paper.md").write_text(f"Table 1: Pay\n\n| | Estimate |\n|---|---|\n{rows}")
    command("report", home / "out", "--paper", home / "paper.md")
    [table] = replaudit.load(home / "out").tables
    assert (table.status, table.matched) == ("matched", 6)
    assert leaks(home / "out") == []


def test_a_later_paper_does_not_bring_out_a_part_that_is_named_for_a_value(tmp_path, python):
    code = """
        import json
        import pandas as pd
        d = pd.read_csv("staff.csv")
        parts = {}
        for post, pay in d.groupby("post").pay:
            cells = {"Mean": pay.mean(), "SD": pay.std()}
            parts[post] = {name: {"pay": x, "tax": x / 7} for name, x in cells.items()}
        json.dump(parts, open("posts.json", "w"))
        """
    staff = "post,pay\nZyxdean,11.5\nZyxdean,14.25\nZyxdean,19.75\n" + "clerk,3\nclerk,4\n" * 6
    write_study(tmp_path / "study", {"a.py": code, "staff.csv": staff})
    replaudit.audit(tmp_path / "study", tmp_path / "out", python=python)
    rows = "| Mean | 15.167 | 2.167 |\n| SD | 4.201 | 0.600 |\n"
    (tmp_path / "paper.md").write_text(f"Table 1: Pay\n\n| | pay | tax |\n|---|---|---|\n{rows}")
    for paper in (("--paper", tmp_path / "paper.md"), ()):
        command("report", tmp_path / "out", *paper)
        [table] = replaudit.load(tmp_path / "out").tables
        assert (table.status, table.sources) == ("matched", ("posts.json ([withheld 1])",))
        assert leaks(tmp_path / "out") == []


def test_the_last_column_of_a_wide_file_keeps_its_name(tmp_path, python, rscript):
    header = ",".join(f"gene{number}" for number in range(1, 2502))
    rng = random.Random(1)
    rows = (",".join(f"{rng.random():.3f}" for _ in range(2501)) for _ in range(12))
    files = {
        "genes.csv": "\n".join([header, *rows]),
        "a.R": """
            d <- read.csv("genes.csv")
            print(lm(gene1 ~ ., d[c(1, ncol(d))]))
            """,
        "b.py": """
            import pandas as pd
            from sklearn.linear_model import Ridge
            d = pd.read_csv("genes.csv")
            print(Ridge().fit(d.iloc[:, -1:], d.gene1).coef_)
            """,
    }
    write_study(tmp_path / "study", files)
    replaudit.audit(tmp_path / "study", tmp_path / "out", python=python, rscript=rscript)
    traces = [text for name, text in shared(tmp_path / "out").items() if ".jsonl" in name]
    fits = [line for text in traces for line in text.splitlines() if '"event":"fit"' in line]
    assert ['"gene2501"' in fit for fit in fits] == [True, True]
