import re
from pathlib import Path

from replaudit.rules.registry import all_rules

PROJECT = Path(__file__).parents[2]


def test_each_rule_has_its_section_in_the_manual():
    sections = re.findall(r"^## ([a-z-]+)$", (PROJECT / "docs/rules.md").read_text(), re.MULTILINE)
    assert sorted(sections) == sorted(rule.id for rule in all_rules())
