from auditing import write_study

from replaudit.pipeline.steps import run_audit
from replaudit.sandbox.options import Options


def test_a_missing_file_with_a_space_in_its_path_is_no_command(tmp_path, rscript):
    code = """
        library(data.table)
        a <- fread("/bin/cat 'raw data/a.csv'")
        b <- fread("cat 'raw data/a.csv'")
        d <- fread("raw data/gone.csv")
    """
    write_study(tmp_path / "study", {"fit.R": code, "raw data/a.csv": "x,y\n1,2\n"})
    quick = Options(rscript=rscript, recheck=0, blind=0, retry=False)
    (failure,) = run_audit(tmp_path / "study", tmp_path / "out", quick).runs[0].failures
    assert (failure.line, failure.kind, failure.subject) == (4, "file", "gone.csv")
