"""The numbers that LaTeX gives to tables or figures."""

import re

from replaudit.exhibits.numbers import tidy
from replaudit.exhibits.paper.captions import caption
from replaudit.exhibits.paper.latex.expansion import NUMBERING
from replaudit.exhibits.paper.latex.text import text
from replaudit.exhibits.paper.latex.tokens import Stream, Token, spelling

_ROMAN = (("C", 100), ("XC", 90), ("L", 50), ("XL", 40), ("X", 10), ("IX", 9), ("V", 5), ("IV", 4))


class Numbering:
    def __init__(self, counter: str = "table") -> None:
        self._counter = counter
        self._counts = {counter: 0, "section": 0, "chapter": 0}
        self._format = self._plain = f"\\arabic{{{counter}}}"
        self._name = counter.title()
        self._within = ""
        self._appendix = False

    def follow(self, name: str, stream: Stream) -> bool:
        """Whether `name` is a command that only affects numbering. Its arguments are taken."""
        if name == NUMBERING:
            self._restyle(spelling(stream.argument()), stream.argument())
        elif name in ("\\setcounter", "\\addtocounter"):
            counter, value = spelling(stream.argument()), spelling(stream.argument())
            if counter in self._counts and re.fullmatch(r"-?[0-9]{1,4}", value):
                start = self._counts[counter] if name == "\\addtocounter" else 0
                self._counts[counter] = start + int(value)
        elif name in ("\\numberwithin", "\\counterwithin", "\\counterwithout"):
            counter, outer = spelling(stream.argument()), spelling(stream.argument())
            if counter == self._counter:
                self._number_within("" if name == "\\counterwithout" else outer)
        elif name in ("\\appendix", "\\begin{appendices}"):
            self._appendix = True
            self._counts |= {"section": 0, "chapter": 0}
        elif name == "\\ContinuedFloat":
            self._counts[self._counter] -= 1
        else:
            return False
        return True

    def step(self, counter: str) -> None:
        if counter == "chapter" and self._format == self._plain and not self._counts[counter]:
            self._number_within(counter)
        if counter in self._counts:
            self._counts[counter] += 1
        if counter == self._within:
            self._counts[self._counter] = 0

    def next_label(self) -> str:
        self.step(self._counter)
        style = "Alph" if self._appendix else "arabic"
        number = re.sub(r"\\the(section|chapter)\s*", rf"\\{style}{{\1}}", self._format)
        counted = rf"\\@?(\w+?)\s*(?:\{{|\\c@)({'|'.join(self._counts)})"
        number = re.sub(counted, self._counted, number)
        return f"{self._name} " + re.sub(r"\\[a-zA-Z]+|[{}\s~]", "", number)

    def _restyle(self, part: str, body: list[Token]) -> None:
        """A name such as "Supplementary Table" tells an appendix's tables from the paper's."""
        if part == f"the{self._counter}":
            self._format = spelling(body)
        elif part == f"{self._counter}name":
            named = caption(f"{tidy(text(body))} 1", self._counter.title())
            self._name = named.label.removesuffix(" 1") if named else self._counter.title()

    def _number_within(self, outer: str) -> None:
        self._within = outer
        self._format = f"\\the{outer}.{self._plain}" if outer else self._plain

    def _counted(self, found: re.Match[str]) -> str:
        style, count = found[1], self._counts[found[2]]
        if style.lower() == "alph":
            letters = chr(ord("A") + max(count - 1, 0) % 26)
        elif style.lower() == "roman":
            letters = ""
            for numeral, value in (*_ROMAN, ("I", 1)):
                times, count = divmod(count, value)
                letters += numeral * times
        else:
            return str(count)
        return letters.lower() if style.islower() else letters
