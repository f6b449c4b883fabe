import pytest
from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options


@pytest.fixture
def audited(tmp_path_factory, python, rscript):
    def audited(study, **options):
        """`study` is a folder, or the files of one."""
        scratch = tmp_path_factory.mktemp("recheck")
        if isinstance(study, dict):
            write_study(scratch / "study", study)
            study = scratch / "study"
        audit = run_audit(
            study, scratch / "out", Options(python=python, rscript=rscript, **options)
        )
        assert [run.cause for run in audit.runs] == [None] * len(audit.runs)
        assert not audit.gaps
        return audit, scratch / "out"

    return audited


@pytest.fixture
def rechecks(audited):
    def rechecks(script, source, data=()):
        """The rechecks in the order of their findings, and the study's mended numbers."""
        audit, out = audited({script: source, **dict(data)})
        printed = next(out.glob("logs/*.stdout")).read_text().splitlines()
        mended = [float(line.split()[-1]) for line in printed if line.startswith("mended")]
        return [finding.recheck for finding in audit.findings if finding.recheck], mended

    return rechecks
