import os

from replaudit.sandbox import doctor


def test_the_doctor_finds_this_machine_fit():
    assert [check for check in doctor.checks() if not check.ok] == []


def test_the_doctor_names_the_cure_for_an_unusable_cache(monkeypatch):
    monkeypatch.setenv("REPLAUDIT_CACHE", os.devnull)
    check = doctor.checks()[0]
    assert not check.ok
    assert "REPLAUDIT_CACHE" in check.detail


def test_a_cran_out_of_reach_is_a_note_and_the_others_are_not_asked(monkeypatch, tmp_path):
    monkeypatch.setenv("REPLAUDIT_CRAN", str(tmp_path))
    for name in ("REPLAUDIT_CRAN_SNAPSHOTS", "REPLAUDIT_BIOCONDUCTOR"):
        monkeypatch.delenv(name)
    checks = {check.name: check for check in doctor.checks()}
    assert checks["CRAN"].status == "note"
    assert "has no src/contrib/PACKAGES" in checks["CRAN"].detail
    assert checks["Bioconductor"].detail.startswith("It is not asked")
