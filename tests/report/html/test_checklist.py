import pytest
from results import audit, run

from replaudit.result.checklist import (
    AbsentFile,
    Checklist,
    DataFile,
    Mention,
    Readme,
    ReadmePart,
    Seeding,
    Version,
)

PLACE = Mention(file="code/" + "long_" * 12 + "name.R", line=3)
FULL = Checklist(
    readme=Readme(files=("README.md",), parts=(ReadmePart(topic="run-time"),)),
    absent=(
        AbsentFile(name="<b>soil.csv", status="lacking", named=(PLACE,)),
        AbsentFile(name="tax.csv", status="restricted", named=(PLACE,), explained=PLACE),
    ),
    data=tuple(DataFile(file=f"d{n}.csv", size=2048, rows=1200, read=(PLACE,)) for n in range(13)),
    versions=(Version(language="R", stated="4.0", stated_at=PLACE, used="4.3.2", agrees=False),),
    seeds=(Seeding(script="a.R", draw=PLACE, seeded=False), Seeding(script="b.R")),
)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_facts_fit_the_screen_and_a_long_list_is_folded(show, width):
    page = show(audit(checklist=FULL, runs=(run(seconds=2, peak_memory=2**27),)), width)
    section = page.locator("#checklist")
    text = section.inner_text()
    for fact in ("lacks 1 file", "<b>soil.csv", "Said to be restricted", "differs", "128 MiB"):
        assert fact in text
    assert "13 data files of 26.0 KiB" in text
    assert "in 1 of 2 scripts, and in 1 a draw has no seed" in text
    assert "1,200" not in text
    section.locator("summary").click()
    assert "1,200" in section.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_package_with_nothing(show):
    text = show(audit(checklist=Checklist(), runs=())).locator("#checklist").inner_text()
    assert "No file in the package is named as a README" in text
    assert "Nothing was rerun" in text
