"""Each rule tells its faulty twin from its fixed one, and tracing changes neither."""

import shutil
import subprocess
from pathlib import Path

import pytest
from recording import record

from replaudit.pipeline.steps import run_audit
from replaudit.rules.registry import all_rules
from replaudit.sandbox.options import Options

FIXTURES = Path(__file__).parents[1] / "fixtures"
SCRIPTS = {"r": "study.R", "python": "study.py"}
EXPECTED = {
    "in-sample-score": ("error", {"r": 7, "python": 10}),
    "misaligned-score": ("error", {"r": 9, "python": 11}),
    "resample-not-used": ("error", {"r": 5, "python": 10}),
    "unused-holdout": ("warning", {"r": 4, "python": 6}),
    "no-better-than-baseline": ("warning", {"r": 10, "python": 12}),
    "unseeded-result": ("note", {"r": 1, "python": 7}),
    "sample-changes": ("note", {"r": 4, "python": 8}),
    "table-mismatch": ("error", {"r": 8, "python": 8}),
    "method-differs": ("warning", {"r": 3, "python": 3}),
    "table-unmatched": ("warning", {"r": 3, "python": 3}),
    "number-unmatched": ("warning", {"r": 5, "python": 5}),
    "test-inconsistent": ("warning", {"r": 5, "python": 5}),
    "output-differs": ("warning", {"r": 3, "python": 7}),
    "leaky-preprocessing": ("warning", {"r": 9, "python": 11}),
    "tuned-on-test": ("error", {"r": 6, "python": 11}),
    "held-out-outcomes-used": ("error", {"r": 7, "python": 11}),
    "target-leakage": ("error", {"r": 7, "python": 10}),
    "duplicate-leakage": ("warning", {"r": 8, "python": 9}),
    "group-leakage": ("warning", {"r": 8, "python": 9}),
    "temporal-leakage": ("warning", {"r": 8, "python": 9}),
    "post-selection-inference": ("warning", {"r": 5, "python": 8}),
}
RAISED_IN_PAPER = {
    "method-differs",
    "test-inconsistent",
    "table-mismatch",
    "table-unmatched",
    "number-unmatched",
}
# The status of the faulty twin's table, and how many of its eight numbers have an equal source.
TABLES = {
    "table-mismatch": ("differs", 7),
    "table-unmatched": ("no-source", 0),
    "method-differs": ("matched", 8),
}

# The seed makes two runs of an unseeded twin comparable, and the end prints the random state.
WRAPPERS = {
    "r": 'set.seed(7)\n{study}\ncat("state", .Random.seed, "\\n")\n',
    "python": (
        "import random, numpy\n"
        "random.seed(7)\n"
        "numpy.random.seed(7)\n"
        "{study}\n"
        "print('state', random.getstate(), numpy.random.get_state())\n"
        "print('rng' in dir() and rng.bit_generator.state)\n"
    ),
}

each_rule = pytest.mark.parametrize("rule", EXPECTED)
each_language = pytest.mark.parametrize("language", SCRIPTS)


@pytest.fixture
def audited(tmp_path, python, rscript):
    def audited(folder):
        audit = run_audit(folder, tmp_path / "out", Options(python=python, rscript=rscript))
        assert [(run.status, run.cause) for run in audit.runs] == [("ok", None)]
        assert audit.gaps == ()
        assert audit.fits
        return audit

    return audited


@each_language
@each_rule
def test_fixed_twin_is_clean(audited, rule, language):
    audit = audited(FIXTURES / rule / language / "fixed")
    assert [finding.message for finding in audit.findings if finding.rule == rule] == []
    assert audit.verdict == "clean"
    assert [(t.status, t.cells, t.matched, t.reproduced) for t in audit.tables] == (
        [("matched", 8, 8, True)] if rule in TABLES else []
    )


@each_language
@each_rule
def test_faulty_twin_raises_its_rule_and_no_other_fault(audited, rule, language):
    severity, lines = EXPECTED[rule]
    file = "paper.md" if rule in RAISED_IN_PAPER else SCRIPTS[language]
    audit = audited(FIXTURES / rule / language / "faulty")
    assert [
        (finding.rule, finding.severity, finding.evidence, finding.file, finding.line)
        for finding in audit.findings
        if finding.rule == rule or finding.severity != "note"
    ] == [(rule, severity, "traced", file, lines[language])]
    assert audit.verdict == ("clean" if severity == "note" else "faults")
    assert [(t.status, t.matched) for t in audit.tables] == (
        [TABLES[rule]] if rule in TABLES else []
    )


@pytest.mark.parametrize(
    ("language", "printed", "computed", "line"),
    [("r", "52.614", 48.004, 1), ("python", "7.830", 6.500, 5)],
)
def test_changed_cell_is_traced_to_its_fit(audited, language, printed, computed, line):
    (table,) = audited(FIXTURES / "table-mismatch" / language / "faulty").tables
    (match,) = (m for row in table.rows for c in row for m in c.matches if m.status != "matched")
    assert (match.text, match.status) == (printed, "differs")
    assert match.value == pytest.approx(computed, abs=0.0005)
    assert (match.file, match.line) == (SCRIPTS[language], line)


@pytest.mark.parametrize("twin", ["faulty", "fixed"])
@each_language
@each_rule
def test_tracing_changes_neither_output_nor_random_state(
    rule, language, twin, tmp_path, python, rscript
):
    script, interpreter = SCRIPTS[language], rscript if language == "r" else python
    shutil.copytree(FIXTURES / rule / language / twin, tmp_path, dirs_exist_ok=True)
    study = (tmp_path / script).read_text()
    (tmp_path / script).write_text(WRAPPERS[language].format(study=study))
    plain = subprocess.run(
        [interpreter, script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    traced = record(tmp_path, script, interpreter)
    assert (traced.status, traced.stdout, traced.stderr) == (0, plain.stdout, plain.stderr)
    assert traced.provenance.fits


def test_every_fixture_is_tested():
    assert {path.name for path in FIXTURES.iterdir() if path.is_dir()} == set(EXPECTED)
    assert {rule.id for rule in all_rules()} == set(EXPECTED)
