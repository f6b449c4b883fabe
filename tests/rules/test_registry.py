from typer.testing import CliRunner

from replaudit.cli import app
from replaudit.report import manual
from replaudit.rules.registry import all_rules


def test_each_rule_has_its_section_in_the_manual():
    sections = manual.sections()
    assert sorted(sections) == sorted(rule.id for rule in all_rules())
    for text in sections.values():
        assert all(part in text for part in ("# R\n", "# Python\n", "Left alone"))


def test_the_command_lists_and_explains_the_rules():
    listed, explained, unknown = (
        CliRunner().invoke(app, ["rules", *given]) for given in ([], ["group-leakage"], ["x"])
    )
    assert all(rule.id in listed.stdout for rule in all_rules())
    assert "GroupKFold" in explained.stdout
    assert unknown.exit_code == 2
