"""The rules' manual, which the package carries as a copy of docs/rules.md."""

import re
from importlib.resources import files


def sections() -> dict[str, str]:
    """The Markdown under each rule's id."""
    text = (files("replaudit.report") / "manual.md").read_text(encoding="utf-8")
    found = re.findall(r"(?ms)^## ([a-z-]+)\n\n(.*?)(?=^## |\Z)", text)
    return {rule: body.strip() for rule, body in found}


def summary(section: str) -> str:
    return " ".join(section.split()).partition(". ")[0] + "."
