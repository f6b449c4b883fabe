from replaudit.exhibits.paper.drafts import is_draft, phrases

PROSE = "We ask whether the crop of an orchard depends on the rain that falls on it in spring.\n"
TABLE = "| | Crop of the orchard |\n|---|---|\n| Rain that falls in spring | 0.317 |\n"


def test_a_draft_shares_the_papers_prose_and_an_output_only_its_table(tmp_path):
    texts = {"paper.md": PROSE + TABLE, "v2.md": f"Old.\n{PROSE}{TABLE}", "table.md": TABLE}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    papers = [phrases(tmp_path / "paper.md")]
    assert is_draft(tmp_path / "v2.md", papers)
    assert not is_draft(tmp_path / "table.md", papers)
