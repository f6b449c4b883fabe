import os

from replaudit.sandbox import doctor


def test_the_doctor_finds_this_machine_fit():
    assert [check for check in doctor.checks() if not check.ok] == []


def test_the_doctor_names_the_cure_for_an_unusable_cache(monkeypatch):
    monkeypatch.setenv("REPLAUDIT_CACHE", os.devnull)
    check = doctor.checks()[0]
    assert not check.ok
    assert "REPLAUDIT_CACHE" in check.detail
