"""Interpreters that hold the libraries which the tests' studies use.

They come from the product's own cache, so the first run installs them and later runs reuse them.
"""

import os
from pathlib import Path

import pytest
from auditing import audit_marked

from replaudit.sandbox.environments.python.installer import cached_python
from replaudit.sandbox.environments.r.library import cached_r
from replaudit.sandbox.options import Options

R_PACKAGES = (
    *("dplyr", "tibble", "tidyr", "purrr", "readr", "data.table", "caTools"),
    *("rpart", "randomForest", "caret", "e1071", "glmnet", "boot", "car", "MASS"),
    *("ROCR", "pROC", "testthat", "lintr"),
    *("haven", "foreign", "readxl", "openxlsx", "doParallel", "future.apply"),
    *("ranger", "xgboost", "gbm", "class", "nnet", "nlme", "lme4", "survival", "fixest"),
    *("rsample", "recipes", "parsnip", "workflows", "tune", "yardstick", "mice", "ROSE"),
    *("forecast", "plyr", "reshape2", "ggplot2"),
    *("sandwich", "lmtest", "lfe", "plm", "estimatr", "AER", "survey", "rms"),
)
PYTHON_PACKAGES = (
    "numpy",
    "pandas",
    "scipy",
    "scikit-learn",
    "statsmodels",
    "linearmodels",
    "matplotlib",
    "joblib",
    "imbalanced-learn",
    "xgboost-cpu",
    "lightgbm",
    "polars",
    "pyarrow",
)


@pytest.fixture(scope="session", autouse=True)
def empty_cran(tmp_path_factory: pytest.TempPathFactory) -> None:
    """No test reaches the real CRAN, its snapshots or Bioconductor."""
    folder = tmp_path_factory.mktemp("cran")
    (folder / "src/contrib").mkdir(parents=True)
    (folder / "src/contrib/PACKAGES").touch()
    os.environ["REPLAUDIT_CRAN"] = folder.as_uri()
    os.environ["REPLAUDIT_CRAN_SNAPSHOTS"] = os.environ["REPLAUDIT_BIOCONDUCTOR"] = "off"


@pytest.fixture(scope="session")
def rscript() -> Path:
    interpreter = cached_r(R_PACKAGES, print)
    assert not interpreter.unavailable
    return interpreter.executable


@pytest.fixture(scope="session")
def python() -> Path:
    interpreter = cached_python(PYTHON_PACKAGES, print)
    assert not interpreter.unavailable
    return interpreter.executable


@pytest.fixture
def study(request, tmp_path, python, rscript):
    """Audits some files. The notes of the rule that the test's module is named for count too."""
    rule = request.path.stem.removeprefix("test_").replace("_", "-")
    options = Options(python=python, rscript=rscript)
    return lambda files, **settings: audit_marked(tmp_path, files, options, rule, **settings)


@pytest.fixture
def r(study):
    return lambda code, **settings: study({"study.R": code}, **settings)


@pytest.fixture
def py(study):
    return lambda code, **settings: study({"study.py": code}, **settings)
