import pytest

from replaudit.study.folder import open_study

READ = "d = pd.read_csv(DATA / 'farms.csv')\n"
STUDY = {
    "check.py": READ + "d.to_csv('checked.csv')\nLOG.write_text(str(DATA / 'farms.csv'))",
    "describe.py": READ + "print(d)",
    "fit.py": READ + "PATH = OUT / 'fits.json'\nkeep(PATH)",
    "tables.py": "fits = (OUT / 'fits.json').read_text()\n(OUT / 'yields.tex').write_text(fits)",
    "paper/paper.tex": r"\input{tables/yields}",
    "README.md": "Run `describe.py`.",
}
BY_NAME = "check describe fit tables"
CHECKED = "check fit tables describe"
ORDERS = {
    "nothing tells": ({"paper/paper.tex": "", "README.md": ""}, BY_NAME),
    "a script takes any file": (
        {"fit.py": "glob(OUT)\ndump(1, 'fits.json')"},
        CHECKED,
    ),
    "a file's name is computed": ({"check.py": "d.to_csv(name())"}, CHECKED),
    "the paper, the README, the rest": ({}, "fit tables describe check"),
    "a figure": ({"paper/paper.tex": r"\includegraphics[scale=1]{checked.pdf}"}, BY_NAME),
    "only the README tells": ({"paper/paper.tex": ""}, "describe check fit tables"),
}


def order(folder, files, **settings):
    return " ".join(each.path[:-3] for each in open_study(folder(files), **settings).scripts)


def test_the_authors_numbers_hold(folder):
    files = {f"{k}_{name}" if k < 4 else name: code for k, (name, code) in enumerate(STUDY.items())}
    assert order(folder, files) == "0_check 1_describe 2_fit 3_tables"


def test_a_named_order_holds(folder):
    assert order(folder, STUDY, entries=["check.py", "tables.py"]) == "check tables"


@pytest.mark.parametrize(("changes", "expected"), ORDERS.values(), ids=ORDERS)
def test_what_the_paper_rests_on_runs_first(folder, changes, expected):
    assert order(folder, STUDY | changes) == expected
