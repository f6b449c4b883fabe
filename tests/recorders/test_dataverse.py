"""Dataverse's .tab stands for the authors' file, and what it lost is not held against them."""

import pytest
from auditing import write_study
from recording import record

from replaudit.pipeline.steps import run_audit
from replaudit.provenance.events import Intervention, Source
from replaudit.sandbox.options import Options

TAB = 'id\tnote\tsize\n1\t"a 3\\" pipe"\t2\n2\t"C:\\\\new\\\\"\t3\n3\t"it\'s\\ttwo"\t\n4\t""\t5\n'
NOTES = "a 3\" pipe|C:\\new\\|it's\ttwo|\n"
READERS = {
    "R": [
        'read.csv("pipes.csv")',
        'read.table("pipes.tsv", TRUE, "\\t", quote = "")',
        'readr::read_csv("pipes.csv", na = "NA")',
        'foreign::read.dta("pipes.dta")',
    ],
    "py": [
        'pd.read_csv("pipes.csv", sep=";", decimal=",").note.fillna("")',
        '[row["note"] for row in csv.DictReader(open("pipes.csv"))]',
        'pd.read_stata("pipes.dta").note.fillna("")',
    ],
}
SHOWN = {
    "R": 'writeLines(paste({}$note, collapse = "|"))\n',
    "py": 'import csv, pandas as pd; print("|".join({}))\n',
}


def test_escapes_are_undone_alike_in_both_languages(tmp_path, rscript, python):
    (tmp_path / "pipes.tab").write_text(TAB)
    sources = set()
    for ending, interpreter in (("R", rscript), ("py", python)):
        readers = READERS[ending]
        (tmp_path / f"read.{ending}").write_text("".join(map(SHOWN[ending].format, readers)))
        recording = record(tmp_path, f"read.{ending}", interpreter)
        assert recording.stdout == NOTES * len(readers), recording.stderr
        trace = recording.provenance.trace
        assert [each.line for each in trace.all(Intervention) if each.unlabelled] == [len(readers)]
        sources |= {(s.name, s.key, s.rows) for s in trace.all(Source) if s.kind == "file"}
    assert [(name, rows) for name, _, rows in sources] == [("pipes.tab", 4)]


@pytest.mark.parametrize(("read", "status"), [("csv", "differs"), ("dta", "inconclusive")])
def test_only_lost_labels_excuse_a_table(tmp_path, rscript, read, status):
    rows = (f"{n % 7}\t{n % 5}\t{n % 3}\t{n % 7 * 2 + n % 5 + n * n % 11}" for n in range(200))
    files = {
        "farms.tab": "\n".join(["rain\tsun\tsoil\tcrop", *rows]),
        "study.R": f"""
            library(foreign)
            print(summary(lm(crop ~ rain + sun + soil, read.{read}("farms.{read}"))))
        """,
        "paper.md": """
            # Farms

            Table 1: Crops.

            | | Estimate | Std. Error |
            |---|---|---|
            | (Intercept) | 3.803 | 0.523 |
            | rain | 2.001 | 0.101 |
            | sun | 1.065 | 0.143 |
            | soil | 0.777 | 0.248 |
        """,
    }
    write_study(tmp_path / "study", files)
    paper = [tmp_path / "study" / "paper.md"]
    audit = run_audit(tmp_path / "study", tmp_path / "out", Options(rscript=rscript), papers=paper)
    assert [table.status for table in audit.tables] == [status]
    assert ("value labels" in audit.tables[0].reason) == (read == "dta")
    assert bool(audit.findings) == (read == "csv")
