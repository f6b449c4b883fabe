"""Packages that the tests' R lacks, each stood in for by one with the same arguments and result."""

import pytest
from r_packages import install_r_package

from replaudit.provenance.events import Errors, Write

DEVICE = "stopifnot(dir.exists(dirname({0})))"
PACKAGES = {
    "Cairo": f"Cairo <- function(width, height, file) {DEVICE.format('file')}",
    "svglite": f"svglite <- function(filename, file) {DEVICE.format('filename')}",
    "tikzDevice": f"tikz <- function(file = filename, filename) {DEVICE.format('file')}",
    "clubSandwich": """coef_test <- function(obj, null_constants = 0) data.frame(
        beta = stats::coef(obj), SE = 2 * abs(stats::coef(obj)), null_value = null_constants,
        df_Satt = c(1, 2)
    )""",
}


@pytest.fixture(scope="module")
def trace(run, rscript, tmp_path_factory):
    libraries = (
        install_r_package(rscript, tmp_path_factory.mktemp("library"), *each)
        for each in PACKAGES.items()
    )
    recording = run(f"""
        .libPaths(c({", ".join(f'"{each}"' for each in libraries)}, .libPaths()))
        Cairo::Cairo(file = "C:/Users/me/a.png")
        svglite::svglite("C:/Users/me/b.svg")
        tikzDevice::tikz(filename = "C:/Users/me/c.tex")
        m <- lm(crop ~ sun, read.csv("plots.csv"))
        clubSandwich::coef_test(m, null_constants = 1)
        clubSandwich::coef_test(m)
    """)
    assert recording.status == 0, recording.stderr
    return recording.provenance.trace


def test_a_picture_goes_to_a_folder_that_exists(trace):
    paths = [each.path for each in trace.all(Write)]
    assert paths == [f"_elsewhere/Users/me/{name}" for name in ("a.png", "b.svg", "c.tex")]


def test_only_a_test_of_zero_gives_p_values_with_each_terms_own_freedom(trace):
    [errors] = trace.all(Errors)
    assert (errors.line, errors.kind) == (7, "clustered")
    assert errors.columns["p-value"] == pytest.approx((0.70483, 2 / 3), abs=1e-5)
