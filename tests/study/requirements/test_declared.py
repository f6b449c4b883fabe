import json

import pytest

from replaudit.study.folder import open_study
from replaudit.study.requirements.declared import requirements


def study(root, files):
    for name, text in {"a.py": "print(1)", **files}.items():
        (root / name).write_text(text)
    return open_study(root)


@pytest.mark.parametrize(
    ("file", "text", "python", "pin"),
    [
        ("requirements.txt", "Scikit_Learn==1.2.2 \\\n --hash=sha256:0  # why", None, "==1.2.2"),
        ("requirements.txt", "scikit-learn=1.2.2=py310_0", None, "==1.2.2"),
        (
            "environment.yml",
            "dependencies: [python=3.9, 'conda-forge::scikit-learn=1.2']",
            "==3.9.*",
            "==1.2.*",
        ),
        ("environment.yml", "dependencies: [pip: [scikit-learn<1]]", None, "<1"),
        (
            "pyproject.toml",
            "[project]\nrequires-python = '>=3.9'\ndependencies = ['scikit-learn~=1.2']",
            ">=3.9",
            "~=1.2",
        ),
        (
            "pyproject.toml",
            "[tool.poetry.dependencies]\nscikit-learn = '^1.2'",
            None,
            "==1.*,>=1.2",
        ),
        (
            "Pipfile",
            "[packages]\nscikit-learn = '==1.0'\n[requires]\npython_version = '3.8'",
            "==3.8.*",
            "==1.0",
        ),
    ],
)
def test_python_pins(tmp_path, file, text, python, pin):
    declared = requirements(study(tmp_path, {file: text}))[0]["Python"]
    assert declared.pins == {"scikit-learn": pin}
    assert (declared.interpreter and declared.interpreter.versions) == python


def test_a_lock_outranks_a_description_and_no_address_is_taken(tmp_path):
    packages = {"MASS": {"Version": "7.3-60"}, "own": {"Version": "1.0", "Source": "GitHub"}}
    files = {
        "renv.lock": json.dumps({"R": {"Version": "4.3.1"}, "Packages": packages}),
        "DESCRIPTION": "Depends: R (>= 3.5)\nImports: MASS (>= 7),\n  rpart\n",
    }
    found, ignored = requirements(study(tmp_path, files))
    r = found["R"]
    assert (r.interpreter.versions, r.pins) == ("==4.3.1", {"MASS": "==7.3.60"})
    assert r.packages.keys() == {"MASS", "rpart"}
    assert ignored == []


def test_a_call_that_installs_one_version_pins_it(tmp_path):
    code = (
        "# remotes::install_version('forest', version = '4.6-14')\npak::pak('trees@1.2')\n"
        "install.packages('https://cran.example.org/Archive/woods/woods_0.3-1.tar.gz')\n"
        "install_version('any', '>= 1.0')"
    )
    declared = requirements(study(tmp_path, {"b.R": code}))[0]["R"]
    assert declared.pins == {"forest": "==4.6.14", "trees": "==1.2", "woods": "==0.3.1"}


@pytest.mark.parametrize("file", ["renv.lock", "environment.yml", "pyproject.toml"])
@pytest.mark.parametrize("text", ["{[", "[1]\n:"])
def test_a_malformed_file_is_left_aside(tmp_path, file, text):
    assert [each.file for each in requirements(study(tmp_path, {file: text}))[1]] == [file]


def test_a_command_in_the_readme_only_pins_and_yields_to_a_list(tmp_path):
    readme = (
        "We tried scipy==0.1 first.\n\n"
        '    env/bin/pip install -U "Scikit_Learn==1.2.2" pandas git+https://a.example/b \\\n'
        "        numpy==1.0 xlrd==2.0.1  # not lxml==2\n"
    )
    files = {"README.md": readme, "requirements.txt": "numpy==1.26.0\nscikit-learn"}
    declared, ignored = requirements(study(tmp_path, files))
    assert declared["Python"].pins == {
        "scikit-learn": "==1.2.2",
        "numpy": "==1.26.0",
        "xlrd": "==2.0.1",
    }
    assert (declared["Python"].listed, ignored) == ({"numpy", "scikit-learn"}, [])
