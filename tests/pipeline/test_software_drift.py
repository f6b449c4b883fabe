import platform

import pytest
from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options

SCRIPT = """
    with open("means.csv", "w") as out:
        out.write(",clay,loam\\nRain,41.273,38.914\\nSlope,7.652,9.481\\nCrop,63.118,70.526\\n")
        out.write("Shade,0.347,3.865\\nWind,15.739,12.208\\nFrost,5.094,6.773\\n")
"""
ROWS = (
    "Rain & 41.273 & 38.914 \\\\ Slope & 7.652 & 9.481 \\\\ Crop & 63.118 & 70.526 \\\\ "
    "Shade & 0.347 & 3.865 \\\\ Wind & 15.739 & 12.208 \\\\ Frost & 5.094 & 6.773"
)
DRIFT = {"41.273": "41.269", "7.652": "7.655"}
OLD = "Created in May 2017."


@pytest.mark.parametrize(
    ("changes", "readme", "severity", "doubt"),
    [
        (DRIFT, OLD, "warning", "as the study dates from 2017."),
        ({"0.347": "0.348"}, OLD, "warning", "as the study dates from 2017."),
        (DRIFT, "We used Python 3.5.", "warning", "in place of 3.5."),
        (DRIFT, "", "error", None),
        (DRIFT, f"{OLD} We used Python {platform.python_version()}.", "error", None),
        ({"7.652": "7.562"}, OLD, "error", None),
    ],
    ids=["old", "last digit", "other version", "undated", "own version", "slip"],
)
def test_a_difference_is_an_error_unless_software_could_give_it(
    tmp_path, python, changes, readme, severity, doubt
):
    rows = ROWS
    for old, new in changes.items():
        rows = rows.replace(old, new)
    paper = (
        r"\documentclass{article}\begin{document}\begin{abstract}Orchards.\end{abstract}"
        r"\section{Introduction}\begin{table}\caption{Means}\begin{tabular}{lcc}"
        rf" & Clay & Loam \\ {rows} \end{{tabular}}\end{{table}}\end{{document}}"
    )
    write_study(tmp_path / "study", {"a.py": SCRIPT, "paper.tex": paper, "README.md": readme})
    audit = run_audit(tmp_path / "study", tmp_path / "out", Options(python=python))
    (finding,) = audit.findings
    assert (finding.rule, finding.severity) == ("table-mismatch", severity)
    assert finding.message.endswith(doubt) if doubt else "software" not in finding.message
