"""The package does its job when installed outside the checkout, in both ways that it is shipped."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from uv import find_uv_bin

from replaudit.sandbox.environments.python.uv import base_python

CHECKOUT = Path(__file__).parent.parent
STUDY = {
    "forecast.R": """\
train <- mtcars[1:20, ]
test <- mtcars[11:32, ]
model <- lm(mpg ~ wt, data = train)
cat("Test MSE:", mean((predict(model, test) - test$mpg)^2))
""",
    "forecast.py": """\
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

X, y = load_diabetes(return_X_y=True)
model = LinearRegression().fit(X[:300], y[:300])
print("Test R2:", model.score(X[200:], y[200:]))
""",
}


def uv(*arguments: str | Path) -> None:
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True)


def as_wheel(source: Path) -> str:
    uv("build", "--python", base_python(), source)
    return str(next(source.glob("dist/*.whl")))


def as_git_url(source: Path) -> str:
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Package"]):
        subprocess.run(["git", *author, *arguments], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.usefixtures("rscript", "python")
@pytest.mark.parametrize("shipped", [as_wheel, as_git_url])
def test_an_installed_package_audits_both_languages(tmp_path, shipped):
    source, venv, study = (tmp_path / name for name in ("source", "venv", "study"))
    for name in ("src", "docs"):
        shutil.copytree(CHECKOUT / name, source / name, symlinks=True)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, source)
    uv("venv", "--no-project", "--python", base_python(), venv)
    uv("pip", "install", "--python", venv, shipped(source))
    shutil.rmtree(source)
    assert b"in-sample-score" in subprocess.check_output([venv / "bin" / "replaudit", "rules"])
    study.mkdir()
    for name, code in STUDY.items():
        (study / name).write_text(code)

    done = subprocess.run(
        [venv / "bin" / "replaudit", "audit", "study", "--out", "out"],
        cwd=tmp_path,
        env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 1, done.stdout + done.stderr
    audit = json.loads((tmp_path / "out" / "audit.json").read_text())
    assert [run["status"] for run in audit["runs"]] == ["ok", "ok"]
    assert {(s["file"], s["rows"], s["rows_in_fit"]) for s in audit["scores"]} == {
        ("forecast.R", 22, 10),
        ("forecast.py", 242, 100),
    }
    assert {f["file"] for f in audit["findings"] if f["rule"] == "in-sample-score"} == set(STUDY)
    assert "forecast.R" in (tmp_path / "out" / "report.html").read_text()
