"""Which release is taken, and from which service."""

import socket
import tarfile
import time
from dataclasses import replace
from datetime import date

import pytest
from r_repositories import archive, pack, package_files, publish

from replaudit.sandbox.environments.r import repositories
from replaudit.sandbox.environments.r import services as r_services
from replaudit.sandbox.environments.r.catalogue import Catalogue


@pytest.fixture
def catalogue(services, plain_r):
    r = replace(plain_r, version="4.5.1")
    return lambda day=None: Catalogue(r, day, services.sandbox)


def found(catalogue, *asked):
    package = catalogue.package(*asked)
    return package and (package.about.version, package.origin)


def test_whoever_names_a_cran_has_no_other_service_asked(monkeypatch, tmp_path):
    names = (r_services.CRAN, r_services.SNAPSHOTS, r_services.BIOCONDUCTOR)

    def in_use():
        return [bool(r_services.chosen(name)) for name in names]

    for name in names:
        monkeypatch.delenv(name)
    assert in_use() == [True, True, True]
    monkeypatch.setenv(r_services.SNAPSHOTS, "off")
    assert in_use() == [True, False, True]
    monkeypatch.delenv(r_services.SNAPSHOTS)
    monkeypatch.setenv(r_services.CRAN, str(tmp_path))
    assert in_use() == [True, False, False]
    monkeypatch.setenv(r_services.BIOCONDUCTOR, str(tmp_path))
    assert in_use() == [True, False, True]


def test_of_duplicates_the_newest_for_this_r_is_taken_from_its_path(services, catalogue):
    publish(services.cran, "made", "1.9-10", Path="4.5.0/Recommended", Depends="R (>= 4.5)")
    publish(services.cran, "made", "2.0", Path="4.6.0/Other", Depends="stats,\n R(>= 4.6.0)")
    publish(services.cran, "made", "1.9-2")
    publish(services.cran, "renamed", File="renamed_other.tar.gz")
    publish(services.cran, "astray", Path="../..")

    assert found(catalogue(), "made") == ("1.9-10", "CRAN")
    assert found(catalogue(), "made", "<1.9.10") == ("1.9-2", "CRAN")
    assert found(catalogue(), "renamed") == ("1.0", "CRAN")
    assert found(catalogue(), "astray") is None
    assert not [path for path in services.asked if "astray" in path or "4.6.0" in path]


def test_a_day_gets_its_snapshot_or_the_last_before(services, catalogue):
    publish(services.snapshots / "2021-03-05", "made", "1.0")
    publish(services.snapshots / "latest", "made", "2.0")
    assert found(catalogue(date(2021, 3, 7)), "made") == ("1.0", "CRAN as of 2021-03-05")
    assert found(catalogue(date(2021, 3, 7)), "made", "", "1.0") is None
    assert found(catalogue(), "made") == ("2.0", "CRAN")


def test_the_archive_has_what_left_cran_and_what_was_there_on_a_day(services, catalogue, rscript):
    publish(services.cran, "kept", "3.0", Date_Publication="2016-05-01 10:00:00 UTC")
    publish(services.software, "moved", "9.0")
    archive(
        services.cran,
        rscript,
        *(("gone", "1.10", "2015-01-01"), ("gone", "1.9", "2014-01-01")),
        ("gone", "2.0", "2016-01-01", {"Depends": "R (>= 9.0)"}),
        *(("kept", "1.0-3", "2014-01-01"), ("kept", "2.0", "2015-01-01")),
        ("moved", "0.1", "2005-01-01"),
    )
    today = catalogue()
    assert found(today, "gone") == ("1.10", "CRAN's Archive")
    assert found(today, "kept", "==1.0.3") == ("1.0-3", "CRAN's Archive")
    assert found(today, "kept", "==1.5") is None
    assert found(today, "moved") == ("9.0", "Bioconductor 3.22")
    assert (found(today, "never"), today.trouble) == (None, "")
    years = {2013: "1.0-3", 2014: "1.0-3", 2015: "2.0", 2016: "3.0"}
    assert {year: found(catalogue(date(year, 6, 1)), "kept")[0] for year in years} == years


def test_a_mirror_with_no_list_of_its_archive_still_gives_a_pin(services, catalogue):
    folder = services.cran / "src/contrib/Archive/made"
    pack(folder / "made_1.0-3.tar.gz", package_files("made", "1.0-3", Imports="stats, b (>= 1-2)"))
    assert catalogue().package("made", "==1.0.3").needs == {"b": ">=1.2"}


@pytest.mark.parametrize(
    ("r", "day", "release"),
    [
        ("4.2.3", date(2026, 1, 1), "3.16"),
        ("4.2.3", date(2020, 1, 1), "3.15"),
        ("4.4.1", date(2024, 7, 1), "3.19"),
        ("4.5.3", date(2026, 1, 1), "3.22"),
    ],
)
def test_bioconductor_is_of_the_release_for_the_r_in_use(r, day, release):
    assert repositories.bioconductor_release(r, day) == release


def test_bioconductor_has_its_data_in_repositories_apart(services, catalogue):
    publish(services.bioconductor / "packages/3.22/data/experiment", "cells")
    assert found(catalogue(), "cells") == ("1.0", "Bioconductor 3.22")


def link(name, target, kind=tarfile.SYMTYPE):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, target
    return member


@pytest.mark.parametrize(
    "member",
    [
        tarfile.TarInfo("made/../../outside"),
        tarfile.TarInfo("/made/outside"),
        tarfile.TarInfo("other/DESCRIPTION"),
        link("made/inst", "/etc"),
        link("made/inst", "../.."),
        link("made/inst", "other/file", tarfile.LNKTYPE),
    ],
)
def test_an_archive_that_reaches_outside_its_folder_is_refused(services, catalogue, member):
    pack(publish(services.cran, "made"), package_files("made"), [member])
    asked = catalogue()
    assert asked.package("made") is None
    assert asked.trouble.endswith("gave a damaged or unsafe made_1.0.tar.gz")


def test_a_page_in_place_of_a_file_is_not_kept(services, catalogue):
    file, index = publish(services.cran, "made"), services.cran / "src/contrib/PACKAGES.gz"
    for each in (index, file):
        whole = each.read_bytes()
        each.write_text("<html>Please log in</html>")
        assert ((asked := catalogue()).package("made"), " gave " in asked.trouble) == (None, True)
        each.write_bytes(whole)
    assert found(catalogue(), "made") == ("1.0", "CRAN")


def test_silent_services_are_asked_once_and_together(services, catalogue, monkeypatch):
    monkeypatch.setattr(r_services, "_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as server:
        for name in (r_services.CRAN, r_services.SNAPSHOTS, r_services.BIOCONDUCTOR):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.getsockname()[1]}/{name}")
        began = time.monotonic()
        assert [catalogue(date(2021, 1, 1)).package("made") for _ in range(3)] == [None] * 3
        assert time.monotonic() - began < 1.4
        server.setblocking(False)
        for _ in range(3):
            server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()
