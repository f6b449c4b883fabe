"""A pointer of Git LFS is not the file that it stands for."""

from auditing import write_study

import replaudit

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'3e' * 32}\nsize 7340032\n"


def test_a_pointer_is_neither_read_as_data_nor_held_against_the_authors(tmp_path, python):
    files = {
        "a.py": "open('means.csv', 'w').write('mean\\n2.5\\n')\nprint(open('wells.csv').read())",
        "wells.csv": POINTER,
        "means.csv": POINTER.replace("\n", "\r\n"),
    }
    write_study(tmp_path / "study", files)
    found = replaudit.audit(tmp_path / "study", tmp_path / "out", python=python)
    [failure] = found.runs[0].failures
    assert (failure.line, failure.owner, failure.subject) == (2, "auditor", "wells.csv")
    assert "A Git LFS pointer shows that the repository left this file out" in failure.message
    assert [gap.file for gap in found.gaps if "Git LFS" in gap.message] == ["wells.csv"]
    assert (found.verdict, found.findings) == ("incomplete", ())
