import pytest
from checklists import checklist_of
from papers import Pages, word_file
from results import audit

from replaudit.report import actions, todo

LINES = (
    "The data are available from the agency.",
    "You need R version 4.1.2.",
    "To reproduce the results, run fit.R.",
    "Table 2 comes from fit.R.",
    "It takes about 3 hours.",
)


def pdf():
    sheet = Pages()
    sheet.lines(100, *LINES)
    return sheet.content()


def found(folder, files):
    readme = checklist_of(folder, {"fit.R": "1", **files}).readme
    return {part.topic: part.found for part in readme.parts if part.found}


def test_no_readme(tmp_path):
    assert checklist_of(tmp_path, {"readme_maker.R": "1", "notes.txt": ""}).readme is None


def test_a_title_and_an_abstract_are_no_parts(tmp_path):
    text = "# Social order and the urban environment\n\nWe follow 300 towns. See Table 2.\n"
    assert found(tmp_path, {"README.md": text}) == {}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README", "\n".join(LINES)),
        ("docs/Read Me.TXT", "\r\n".join(LINES).encode("utf-16")),
        ("00_readme.Rmd", "\n\n".join(LINES)),
        ("ReadMe.html", "".join(f"<pre>{line}</pre>" for line in LINES)),
        ("readme.rtf", "{\\rtf1\\ansi " + "\\par\n".join(LINES) + "}"),
        ("README.docx", lambda: word_file(*LINES)),
        ("README.pdf", pdf),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 20 else "",
)
def test_each_format_gives_all_parts(tmp_path, name, content):
    parts = found(tmp_path, {name: content() if callable(content) else content})
    assert [each.file for each in parts.values()] == [name] * 5


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("The dataset can be found at the agency's site.", "availability"),
        ("Make sure that you have Stata installed.", "requirements"),
        ("Run the files in each folder.", "instructions"),
        ("Data: the national census, retrieved in May.", "availability"),
        ("```\npip install numpy\n```", "requirements"),
        ("```\nenv/bin/python3 src/fit_all.py\n```", "instructions"),
        ("fit.R generates all the figures.", "exhibits"),
    ],
)
def test_a_part_in_other_words(tmp_path, text, topic):
    assert list(found(tmp_path, {"README.md": text})) == [topic]


def test_a_part_that_is_only_touched_on_is_left_to_the_auditor(tmp_path):
    text = "# Slow growth in the towns of the north\n\nWe study towns.\n\nfit.R (~40 min)\n"
    checklist = checklist_of(tmp_path, {"fit.R": "1", "README.md": text})
    parts = checklist.readme.parts
    assert {part.topic: part.perhaps.line for part in parts if part.perhaps} == {"run-time": 5}
    result = audit(checklist=checklist)
    [asked] = actions.suggested(result)[0].points[0].paragraphs
    assert "how to run the code" in asked
    assert "how long" not in asked
    assert [each.line for each in todo.parts(result)["Check by hand"]] == [5]


def test_a_heading_is_cited_before_a_sentence(tmp_path):
    parts = found(tmp_path, {"README.md": "Install the packages.\n\nSoftware\n--------\n"})
    assert parts["requirements"].line == 3


def test_no_part_is_missed_in_a_readme_that_cannot_be_read(tmp_path):
    readme = checklist_of(tmp_path, {"fit.R": "1", "README.pdf": "broken"}).readme
    assert (readme.files, readme.unread, readme.parts) == (("README.pdf",), ("README.pdf",), ())
