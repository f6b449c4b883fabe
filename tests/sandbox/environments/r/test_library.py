"""Packages that are added to conda-forge's, and why some cannot be."""

import json
import socket
import tarfile
from dataclasses import replace
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest
from r_packages import install_r_package
from r_repositories import description, pack, package_files, publish

from replaudit.report.failures import troubles
from replaudit.result import Run
from replaudit.sandbox.environments.departures import departures
from replaudit.sandbox.environments.interpreters import Interpreter
from replaudit.sandbox.environments.r import conda_library, library, toolchain, versions
from replaudit.sandbox.environments.r.catalogue import Catalogue, Package
from replaudit.sandbox.environments.r.descriptions import parse
from replaudit.sandbox.environments.r.namesakes import is_namesake
from replaudit.sandbox.environments.r.plan import Library, Plan
from replaudit.sandbox.environments.request import Request
from replaudit.sandbox.running.causes import explained
from replaudit.study.folder import open_study
from replaudit.study.requirements.addresses import Address, addresses
from replaudit.study.requirements.declared import Declared, requirements

DAY = date(2021, 3, 5)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def conda_prefix(folder, **packages):
    for name, (version, fields) in packages.items():
        write(folder, {f"lib/R/library/{name}/DESCRIPTION": description(name, version, **fields)})
    return folder


def test_what_conda_forge_has_asks_no_service(services, install):
    assert (install("dplyr", "stats").unavailable, services.asked) == (set(), [])


def test_a_source_is_built_in_the_sandbox_and_once(services, install, printed, tmp_path):
    outside = tmp_path / "outside"
    publish(services.software, "inner", code=f"file.create('{outside}'); half <- function() 21")
    publish(services.cran, "outer", code="f <- function() 2 * inner::half()", Imports="inner")
    r = install("outer")
    assert printed(r, "outer::f()") == "42"
    assert (r.origins["inner"].split()[0], r.origins["outer"]) == ("Bioconductor", "CRAN")
    assert not outside.exists()
    assert install("outer", progress=pytest.fail) == r


def test_one_more_package_is_the_only_one_built_and_changes_no_other(services, install, printed):
    publish(services.cran, "kept")
    meddling = "for (each in .libPaths()) unlink(file.path(each, 'kept'), recursive = TRUE)"
    publish(services.cran, "more", code=meddling, Imports="kept")
    install("kept")
    steps = []
    r = install("kept", "more", progress=steps.append)
    assert steps == ["Building more 1.0 from source"]
    assert printed(r, "kept::made(), more::made()") == "1.0 1.0"


def test_old_code_is_compiled_with_conda_forges_compilers(services, install, printed, plain_r):
    files = {
        "configure": f"#!/bin/sh\ngcc -print-prog-name=cc1 | grep -q {plain_r.needs[0]}\n",
        "NAMESPACE": "useDynLib(old)\nexport(f)\n",
        "src/a.c": "typedef int bool;\nvoid one(int *x) { later(x); }\n",
        "src/b.cpp": 'extern "C" { void add_(int *); int later(int *x) { add_(x); return 0; } }\n',
        "src/c.f": "      subroutine add(n)\n      n = n + 41\n      end\n",
    }
    publish(services.cran, "old", code="f <- function() .C('one', 1L)[[1]]", files=files)
    assert printed(install("old"), "old::f()") == "42"


def test_a_binary_is_used_where_it_loads(services, install, printed, rscript, tmp_path):
    binaries = services.snapshots / "__linux__/manylinux_2_28/latest/src/contrib"
    binaries.mkdir(parents=True)
    for name in ("sound", "unsound"):
        publish(services.snapshots / "latest", name, code="f <- function() 'source'")
        built = install_r_package(rscript, tmp_path / name, name, "f <- function() 'binary'")
        if name == "unsound":
            (built / name / "R" / name).write_text("stop('a library is missing')")
        with tarfile.open(binaries / f"{name}_1.0.tar.gz", "w:gz") as tar:
            tar.add(built / name, name)
    assert printed(install("sound", "unsound"), "sound::f(), unsound::f()") == "binary source"


def test_an_older_version_that_breaks_another_package_is_taken_out(services, install, printed):
    publish(services.snapshots / str(DAY), "glue", "0.1")
    publish(services.snapshots / str(DAY), "MASS", "0.1")
    r = install("dplyr", "glue", "MASS", era=DAY)
    assert r.origins == {"MASS": f"CRAN as of {DAY}"}
    assert r.later == {"dplyr", "glue"}
    assert printed(r, "MASS::made(), dplyr::first(42)") == "0.1 42"


def test_a_pinned_version_that_does_not_build_gives_way_to_the_newest(services, install):
    publish(services.cran, "made", "2.0")
    old = package_files("made", "1.0", "stop('too old')")
    pack(services.cran / "src/contrib/Archive/made/made_1.0.tar.gz", old)
    assert install("made", pins={"made": "==1.0"}).versions["made"] == "2.0"
    assert install("made", pins={"made": "==1.0"}, progress=pytest.fail).versions["made"] == "2.0"


def test_of_the_builds_for_other_rs_that_of_the_nearest_earlier_one_is_borrowed(monkeypatch):
    offered = [
        SimpleNamespace(version=version, build=build, build_number=0)
        for version, build in enumerate(("r351_0", "r42_0", "r43_0", "r43_1", "r45_0"))
    ]
    monkeypatch.setattr(versions.conda, "offered", lambda names: offered)
    assert [each.build for each in versions.nearest_build("made", "4.4.3")] == ["r43_1"]


def planned(services, prefix, *packages, **terms):
    request, held = Request(frozenset(packages), **terms), Library(prefix)
    catalogue = Catalogue(Interpreter(Path(), (), version="4.5.1"), request.era, None, request.pins)
    Plan(request, held, catalogue, lambda name: None, lambda name: (), packages)
    return {name: each.about.version for name, each in held.added.items()}


def test_a_day_holds_for_what_is_called_and_for_what_must_go_with_it(services, tmp_path):
    prefix = conda_prefix(
        tmp_path,
        top=("1.0", {"Depends": "attached", "Imports": "partner, deep"}),
        attached=("2.0", {}),
        partner=("2.0", {"Imports": "attached (>= 2.0)"}),
        deep=("2.0", {}),
    )
    for name in ("top", "attached", "partner", "deep"):
        publish(services.snapshots / str(DAY), name, "1.0")
    assert planned(services, prefix, "top") == {}
    assert planned(services, prefix, "top", era=DAY) == {"attached": "1.0", "partner": "1.0"}


def test_a_pin_holds_back_the_packages_that_would_need_a_newer_one(services, tmp_path):
    prefix = conda_prefix(tmp_path, plots=("3.5", {}), sides=("0.4", {"Depends": "plots (>= 4.0)"}))
    publish(services.cran, "plots", "4.0")
    for name in ("sides", "themes"):
        publish(services.cran, name, "0.4", Depends="plots (>= 4.0)")
        publish(services.cran, name, "0.3", Depends="plots (>= 3.0)")
    assert planned(services, prefix, "sides", "themes") == {"plots": "4.0", "themes": "0.4"}
    held = planned(services, prefix, "sides", "themes", pins={"plots": "==3.5"})
    assert held == {"sides": "0.3", "themes": "0.3"}


def test_a_lock_chooses_the_release_of_bioconductor_and_the_patch(services, tmp_path):
    old = services.bioconductor / "packages/3.16/bioc"
    for name in ("genes", "cells"):
        publish(services.software, name, "2.0.0")
        publish(old, name, "1.4.2")
    pack(old / "src/contrib/Archive/genes/genes_1.4.0.tar.gz", package_files("genes", "1.4.0"))
    locked = {"genes": {"Version": "1.4.0", "Source": "Bioconductor"}}
    lock = json.dumps({"Bioconductor": {"Version": "3.16"}, "Packages": locked})
    study = open_study(write(tmp_path / "study", {"a.R": "1", "renv.lock": lock}))
    pins = requirements(study)[0]["R"].pins
    assert planned(services, tmp_path, "genes", "cells", pins=pins) == {
        "genes": "1.4.0",
        "cells": "1.4.2",
    }


def test_a_requirement_that_conda_forge_does_not_meet_is_met_from_cran(services, tmp_path):
    prefix = conda_prefix(tmp_path, top=("1.0", {"Imports": "deep (>= 1.1)"}), deep=("1.0", {}))
    publish(services.cran, "deep", "1.2")
    assert planned(services, prefix, "top") == {"deep": "1.2"}


@pytest.mark.parametrize(
    ("offered", "pinned", "limits"),
    [
        ("1.1.0", (), {"r-deep": ">=1.1.0"}),
        ("1.0.6", (), {"r-top": "<2.1"}),
        ("1.1.0", ["deep"], {"r-top": "<2.1"}),
    ],
)
def test_a_solution_that_r_would_not_load_is_limited(
    tmp_path, monkeypatch, offered, pinned, limits
):
    conda_prefix(tmp_path, top=("2-1", {"Imports": "deep (>= 1.1.0)"}), deep=("1.0.6", {}))
    write(tmp_path, {"conda-meta/r-base-4.2.3-0.json": ""})
    builds = {"r-deep": {(offered, "r42_0"), ("2.0", "r43_0")}, "r-top": {("1.0", "r42_0")}}
    monkeypatch.setattr(conda_library.conda, "builds", lambda names: builds)
    found = {}
    assert [conda_library._tighten(found, tmp_path, ["top"], pinned) for _ in range(2)] == [
        True,
        False,
    ]
    assert found == limits


@pytest.mark.parametrize(
    ("lacking", "used"),
    [
        ({"4.2": set(), "4.5": set(), None: set()}, "4.2"),
        ({"4.2": {"a"}, "4.5": {"a"}, None: {"a"}}, "4.2"),
        ({"4.2": {"b"}, "4.5": {"a"}, None: {"a"}}, "4.5"),
        ({"4.2": {"b"}, "4.5": {"b"}, None: set()}, None),
    ],
)
def test_an_older_r_never_costs_a_package(monkeypatch, lacking, used):
    def complete(request, **rest):
        kind = request.era and (request.interpreter[2:5] or "4.2")
        gone = {"unavailable": lacking[kind], "built_elsewhere": lacking[kind]}
        return Interpreter(kind, (), version=kind or "4.5.3", **gone)

    monkeypatch.setattr(library, "_complete", complete)
    monkeypatch.setattr(library._Planner, "outlook", lambda _: library._Outlook("4.5.3", set()))
    assert library.complete_r(Request(frozenset("ab"), era=DAY), None, print).executable == used


def cause(r, name):
    return explained(f"there is no package called '{name}'", {"R": r}).message


def test_each_lacking_package_has_its_cause(services, install, tmp_path):
    publish(services.cran, "faulty", code="stop('no luck')")
    publish(services.cran, "above", Imports="nowhere")
    code = "# remotes::install_github('someone/Faraway@v2')\nlibrary(Faraway)"
    study = open_study(write(tmp_path / "study", {"a.R": code}))
    r = install("faulty", "above", "Faraway", "unknown", addresses=addresses(study)["R"])
    assert {name: cause(r, name).partition(" because ")[2] for name in r.unavailable} == {
        "faulty": "it could not be installed from CRAN (no luck).",
        "above": "it needs nowhere, which could not be found.",
        "Faraway": "it comes from github.com/someone/Faraway, and nothing is installed from there.",
        "unknown": "no copy of it could be installed.",
    }


def test_anothers_package_does_not_stand_in_for_one_from_an_address(services, install, printed):
    publish(services.cran, "theirs", URL="https://github.com/ann/theirs")
    publish(services.cran, "other", URL="https://github.com/bob/other")
    publish(services.cran, "under")
    publish(services.cran, "over", Imports="under")
    at = {n: Address(f"github.com/ann/{n}", "a.R", "ann") for n in ("theirs", "other", "under")}
    r = install(*at, "over", addresses=at)
    assert printed(r, "requireNamespace('other', quietly = TRUE), theirs::made()") == "FALSE 1.0"
    assert r.unavailable == {"other"}
    assert "may be another's work" in cause(r, "other")
    said = departures("R", Request(frozenset(at), addresses=at), Declared(), r, None)
    assert [each.message.split()[3] for each in said if "public release" in each.message] == [
        "theirs",
        "under",
    ]


MOVED = {"URL": "https://github.com/bob/dating"}


@pytest.mark.parametrize(
    ("code", "fields", "is_taken"),
    [
        ("dating::swipe(1)", {}, False),
        ("library(dating); swipe(1); predict(1) # calibrate(1)", MOVED, False),
        ("library(dating); calibrate <- function() 1; calibrate()", MOVED, False),
        ("library(dating); x <- calibrate(1)", MOVED, True),
        ("dating::calibrate(1); dating::newer(1)", MOVED, True),
        ("library(dating)", {}, True),
    ],
)
def test_a_public_package_is_left_out_only_on_evidence(services, plain_r, code, fields, is_taken):
    exports = {"NAMESPACE": "export(predict,\n  'calibrate')\n"}
    path = publish(services.cran, "dating", files=exports, **fields)
    study = open_study(write(services.cran / "study", {"a.R": code}))
    held = Library(plain_r.needs[0])
    held.added["dating"] = Package(parse(description("dating", "1.0", **fields)), path, "CRAN")
    at = {"dating": Address("github.com/institute/dating", "a.R", "institute")}
    request = Request(frozenset(at), study=study, addresses=at)
    assert is_namesake("dating", request, held) is not is_taken


@pytest.mark.parametrize(
    ("needed", "declared", "used"),
    [("1.0", "", "4.3"), ("3.0", "", "4.3"), ("2.0", "==4.3.*", "4.3"), ("2.0", "", "4.4")],
)
def test_a_newer_r_is_taken_if_a_source_needs_its_packages(
    services, plain_r, monkeypatch, tmp_path, needed, declared, used
):
    def requested_r(request, *rest):
        series, held = ("4.4", "2.0") if request.interpreter == ">=4.4" else ("4.3", "1.0")
        prefix = conda_prefix(tmp_path / series, verbs=(held, {}))
        return replace(plain_r, version=series, needs=(prefix,))

    publish(services.cran, "recent", Imports=f"verbs (>= {needed})")
    monkeypatch.setattr(library, "requested_r", requested_r)
    monkeypatch.setattr(library, "with_added", lambda r, *rest: r)
    monkeypatch.setattr(versions, "newest", lambda: "4.4.3")
    request = Request(frozenset(["recent"]), interpreter=declared)
    assert library.complete_r(request, services.sandbox, print).version == used


def test_nothing_is_built_for_a_day_that_would_lack_a_package(install, services, monkeypatch):
    publish(services.cran, "slow")
    publish(services.cran, "needy")
    publish(services.cran, "orphan", Imports="nowhere")
    plan, built = library._Planner.plan, []

    def without_needy_then(planner, failed):
        r, held, catalogue = plan(planner, failed)
        if planner.request.era:
            del held.added["needy"]
        return replace(r, built_elsewhere=frozenset(["needy"])), held, catalogue

    def with_added(r, held, *rest):
        built.append(sorted(held.added))
        return r

    monkeypatch.setattr(library._Planner, "plan", without_needy_then)
    monkeypatch.setattr(library, "with_added", with_added)
    assert not install("slow", "needy", era=DAY).unavailable
    assert built == [["needy", "slow"]]
    monkeypatch.setattr(library._Planner, "plan", plan)
    install("slow", "orphan", era=DAY)
    assert built[1:] == [["orphan", "slow"]]


def test_a_service_out_of_reach_is_the_cause(services, install, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unused.getsockname()[1]}"
        monkeypatch.setenv("REPLAUDIT_BIOCONDUCTOR", f"http://me:sesame@{host}/token")
        assert cause(install("cells"), "cells").endswith(
            f"it could not be fetched: the package index at http://{host} did not answer."
        )


def test_the_studys_own_package_is_built_and_no_namesake(services, install, printed, tmp_path):
    publish(services.cran, "mine", "9.0")
    files = package_files("mine", Imports="shipped", LazyData="true", Maintainer="person()")
    files = {f"pkg/{name}": text for name, text in files.items() if name != "NAMESPACE"}
    root = write(tmp_path / "study", {"a.R": "library(mine)", "pkg/data/d.csv": "x\n7\n", **files})
    pack(root / "extra/shipped_0.3.tar.gz", package_files("shipped", "0.3"))
    (root / "pkg/data/linked.csv").symlink_to("d.csv")
    r = install("mine", study=open_study(root))
    code = "mine::made(), shipped::made(), data(package = 'mine')$results[, 'Item'], mine::d$x"
    assert printed(r, code) == "1.0 0.3 d linked 7"
    assert not services.asked
    assert install("mine", study=open_study(root), progress=pytest.fail) == r
    (root / "pkg/data/d.csv").write_text("x\n8\n")
    assert printed(install("mine", study=open_study(root)), "mine::d$x") == "8"


def test_a_package_names_the_libraries_that_its_build_needs(services):
    publish(services.cran, "plain", SystemRequirements="C++17, GNU make, a projector")
    publish(services.cran, "heavy", SystemRequirements="libgmp-dev (deb),\n GSL >= 2")
    catalogue = Catalogue(Interpreter(Path(), (), version="4.5.1"), None, None)
    assert toolchain.tools([catalogue.package("plain")]) == set()
    assert toolchain.tools([catalogue.package("heavy")]) == {"gmp", "gsl", "pkg-config"}


def test_packages_that_lack_for_one_reason_are_reported_with_it(plain_r):
    reasons = dict.fromkeys("ab", "it could not be fetched: all is silent")
    r = replace(plain_r, unavailable=frozenset("abcd"), reasons=reasons)
    failures = tuple(explained(f"there is no package called '{n}'", {"R": r}) for n in "abcd")
    audit = SimpleNamespace(
        runs=[Run(script="a.R", language="R", status="failed", failures=failures)]
    )
    assert [each.cause for each in troubles(audit)] == [
        "It needs the packages a and b, which are missing here, each because it could not be "
        "fetched: all is silent.",
        "It needs the packages c and d, which are missing here.",
    ]
