from replaudit.study.folder import open_study
from replaudit.study.inputs import line_ends


def test_only_launchers_that_run_and_were_saved_on_windows_are_mended(tmp_path):
    files = {
        "run_all.sh": b"\xef\xbb\xbfset -e\r\nbash step.sh\r\nbash plain.sh\r\n",
        "step.sh": b"Rscript fit.R\r\n",
        "plain.sh": b"Rscript fit.R\n",
        "unused.sh": b"ls\r\n",
        "fit.R": b"print(1)\r\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text)
    study = open_study(tmp_path)
    assert [each.file for each in study.interventions] == ["run_all.sh", "step.sh"]
    mended = [path.read_bytes() for path in line_ends.mend(tmp_path, study.crlf)]
    assert mended == [b"set -e\nbash step.sh\nbash plain.sh\n", b"Rscript fit.R\n"]
