import io
import stat
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from replaudit.refusal import Refusal
from replaudit.study.inputs import archive
from replaudit.study.inputs.opening import opened


def zipped(files):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as made:
        for name, content in files.items():
            made.writestr(name, content)
    return buffer.getvalue()


def content(study):
    return sorted(
        p.relative_to(study.root).as_posix() for p in study.root.rglob("*") if p.is_file()
    )


PACKAGE = {"pkg/a.R": "1", "pkg\\data\\d.csv": "x", "__MACOSX/pkg/._a.R": "", ".DS_Store": ""}


@pytest.mark.parametrize("files", [PACKAGE, {"inner.zip": zipped(PACKAGE), "MANIFEST.TXT": ""}])
def test_a_zip_is_unwrapped_and_removed_afterwards(folder, files):
    with opened(folder({"doi.zip": zipped(files)}) / "doi.zip") as study:
        assert (study.name, content(study)) == ("doi", ["a.R", "data/d.csv"])
    assert not study.root.exists()


def test_zipped_data_beside_code_stay_zipped(folder):
    files = {"a.R": "1", "data.zip": zipped({"d.csv": "x"})}
    with opened(folder({"s.zip": zipped(files)}) / "s.zip") as study:
        assert content(study) == ["a.R", "data.zip"]


def link():
    member = ZipInfo("a.R")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


BAD = {
    "parent": (zipped({"a.R": "1", "x/../../b.R": "1"}), "points outside"),
    "windows parent": (zipped({"..\\b.R": "1"}), "points outside"),
    "absolute": (zipped({"/b.R": "1"}), "points outside"),
    "link": (zipped({link(): "elsewhere"}), "is a link"),
    "swelling": (zipped({"a.R": bytes(2**22)}), "would unpack to 4 MiB"),
    "swelling inside": (zipped({"i.zip": zipped({"a.R": bytes(2**22)})}), "would unpack"),
    "twice": (zipped({"a.R": "1", "./a.R": "2"}), "two entries named 'a.R'"),
    "cut short": (zipped(PACKAGE)[:-30], "cannot be read as a zip"),
    "empty": (zipped({}), "s is empty"),
}


@pytest.mark.parametrize(("raw", "message"), BAD.values(), ids=BAD)
def test_a_bad_zip_is_refused(folder, monkeypatch, raw, message):
    monkeypatch.setattr(archive, "SMALL_BYTES", 2**20)
    with pytest.raises(Refusal, match=message), opened(folder({"s.zip": raw}) / "s.zip"):
        pass


def test_a_single_script_takes_only_what_it_uses(folder):
    used = {
        "a.py": "import lib\nopen('C:/me/Deep.txt')\nopen('.secret.txt')",
        "beside.csv": "",
        "data/deep.txt": "",
        "lib.py": "x = 1",
    }
    unused = dict.fromkeys(["b.py", "diary.txt", ".secret.txt", "taxes/t.csv", "x.ipynb"], "(")
    with opened(folder(used | unused) / "a.py") as study:
        assert content(study) == list(used)
        assert [script.path for script in study.scripts] == ["a.py"]
