"""Each kind of recheck agrees with the fixture's mended twin, within the recheck's interval."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[3] / "fixtures"
# These repeat the twin's own split or resamples, so they must give its very number.
EXACT = ("in-sample-score", "misaligned-score", "leaky-preprocessing", "resample-not-used")
NEW_SPLIT = ("duplicate-leakage", "group-leakage", "temporal-leakage")


def printed(out):
    return float(next(out.glob("logs/*.stdout")).read_text().split()[-1])


@pytest.mark.parametrize("language", ["r", "python"])
@pytest.mark.parametrize("rule", [*EXACT, *NEW_SPLIT])
def test_recheck_agrees_with_the_mended_twin(audited, rule, language):
    audit, out = audited(FIXTURES / rule / language / "faulty")
    (recheck,) = (finding.recheck for finding in audit.findings if finding.rule == rule)
    mended = printed(audited(FIXTURES / rule / language / "fixed", recheck=0)[1])
    assert recheck.reason is None
    assert recheck.reported == pytest.approx(printed(out), rel=1e-5, abs=1e-9)
    assert recheck.low <= mended <= recheck.high
    if rule in EXACT:
        # numpy's standard deviation divides by n.
        tolerance = 0.02 if (rule, language) == ("resample-not-used", "python") else 1e-5
        assert recheck.corrected == pytest.approx(mended, rel=tolerance)
    assert {path.suffix for path in (out / "trace").iterdir()} == {"", ".jsonl", ".rows"}


def test_a_terminated_audit_keeps_capsules_only_for_resuming(tmp_path, python):
    code = (
        "import os, pathlib, signal, sys, replaudit\n"
        "def stop(step):\n"
        "    if step.startswith('Working out') and any(pathlib.Path('out').rglob('*.capsule')):\n"
        "        os.kill(os.getpid(), signal.SIGTERM)\n"
        "replaudit.audit(sys.argv[1], 'out', python=sys.argv[2], progress=stop)"
    )
    study = FIXTURES / "in-sample-score/python/faulty"
    ended = subprocess.run([sys.executable, "-c", code, study, python], cwd=tmp_path, check=False)
    assert ended.returncode == 128 + signal.SIGTERM
    out = tmp_path / "out"
    assert {path.relative_to(out).parts[:2] for path in out.rglob("*.capsule")} == {
        ("logs", "resume")
    }
