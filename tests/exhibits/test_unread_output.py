"""A paper's number may stand in a part of the rerun's output that was not read."""

import pytest
from auditing import write_study

from replaudit.exhibits.outputs import excerpts, file_outputs
from replaudit.pipeline.steps import run_audit, run_report
from replaudit.sandbox.options import Options

KEPT = {"North": 27.113, "South": 81.451, "East": 44.692, "West": 58.348, "Coast": 9.025}
KEPT |= {"Hills": 63.577}
LOST = {"Clay": 0.4137, "Loam": 0.2871, "Sand": 0.9153, "Silt": 0.6629, "Peat": 0.1784}
SCRIPT = f"""
    noise = "working\\n" * 2000
    lost = "".join(f"{{k}},{{v}}\\n" for k, v in {LOST}.items())
    HIDE
    for k, v in {KEPT}.items():
        print(k, v)
"""


def table(number, values):
    rows = "".join(f"| {name} | {value} |\n" for name, value in values.items())
    return f"Table {number}: Results\n\n| Place | Result |\n|---|---|\n{rows}\n"


@pytest.mark.parametrize("limit", ["bytes", "lines", "file"])
def test_unread_output_hides_no_fault_and_makes_none(tmp_path, python, monkeypatch, limit):
    study, out = tmp_path / "study", tmp_path / "out"
    hide = "open('a.csv', 'w').write(lost)" if limit == "file" else "print(noise, lost, noise)"
    write_study(study, {"a.py": SCRIPT.replace("HIDE", hide)})
    monkeypatch.setattr(file_outputs, "MOST_FILE_BYTES", 10)
    if limit == "lines":
        monkeypatch.setattr(excerpts, "MOST_LINES", 100)
    printed = 2**12 if limit == "bytes" else Options.printed
    paper = tmp_path / "paper.md"

    def judged(*tables):
        paper.write_text("".join(table(*each) for each in enumerate(tables, 1)))
        found = run_report(out, [paper])[0]
        return found.verdict, [finding.rule for finding in found.findings]

    run_audit(study, out, Options(python=python, printed=printed))
    assert judged(KEPT, LOST) == ("incomplete", [])
    assert judged(KEPT) == ("clean", [])
    assert judged(KEPT | {"East": 46.492}, LOST) == ("faults", ["table-mismatch"])
