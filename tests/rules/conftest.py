import pytest
from auditing import audit_marked

from replaudit.sandbox.options import Options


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
