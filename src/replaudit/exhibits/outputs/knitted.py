"""What R printed in a report that knitr made, where each such line begins with two hashes."""

import html
import re

from replaudit.exhibits.outputs import printed_text
from replaudit.exhibits.outputs.section import Section

_BLOCK = re.compile(r"(?:<pre\b[^<>]*>(?:<code\b[^<>]*>)?|```\n)(## ?.*(?:\n##.*)*)")


def read(text: str) -> list[Section]:
    """The rest of the report is blanked, so that lines keep their numbers."""
    text = text.replace("\r\n", "\n")
    printed, end = [], 0
    for block in _BLOCK.finditer(text):
        printed.append("\n" * text.count("\n", end, block.start(1)))
        printed.append(html.unescape(re.sub(r"(?m)^## ?|</(?:code|pre)>.*", "", block[1])))
        end = block.end()
    return [
        section._replace(name=f"printed {section.name}")
        for section in printed_text.read("".join(printed))
    ]
