import pytest

from replaudit.study.order.workdir import working_directory


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("data/a.csv", "."),
        ("nowhere.csv", "."),
        ("both.csv", "."),
        ("../data/a.csv", "code"),
        ("../data/new.csv", "code"),
        ("beside.csv", "code"),
    ],
)
def test_a_script_starts_where_its_paths_resolve(folder, surveyed, path, expected):
    data = dict.fromkeys(["data/a.csv", "both.csv", "code/both.csv", "code/beside.csv"], "")
    root = folder(data)
    statements = surveyed({"code/a.py": f"open({path!r})"}).statements("code/a.py")
    assert working_directory(root, "code/a.py", statements) == root / expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [("project:\n  type: book", "book/parts"), ("project:\n  execute-dir: project", "book")],
)
def test_a_quarto_project_may_ask_for_its_own_folder(folder, settings, expected):
    root = folder({"book/_quarto.yml": settings, "book/parts/a.qmd": ""})
    assert working_directory(root, "book/parts/a.qmd", ()) == root / expected
