"""Inputs, simple macros and conditionals, replaced by what they stand for."""

import re
from dataclasses import dataclass

from replaudit.exhibits.document import Unreadable
from replaudit.exhibits.limits import MOST_INPUTS, MOST_MACRO_TOKENS
from replaudit.exhibits.paper.latex.inputs import Inputs, Missing
from replaudit.exhibits.paper.latex.tokens import Malformed, Stream, Token, spelling, tokenize
from replaudit.exhibits.paper.raw_document import RawDocument

NUMBERING = "\\@numbering"
_NUMBERING_PARTS = {"\\thetable", "\\thefigure", "\\tablename", "\\figurename"}
MISSING = "\\@missinginput"
_DEFINING = {"\\newcommand", "\\renewcommand", "\\providecommand", "\\DeclareRobustCommand"}
_INPUT = {"\\input", "\\include", "\\subfile", "\\@@input", "\\primitiveinput", "\\expandableinput"}
_IMPORT = {"\\import", "\\subimport"}
_UNUSED = {
    "\\newenvironment": "*{[[{{",
    "\\renewenvironment": "*{[[{{",
    "\\newcolumntype": "{[{",
    "\\NewDocumentCommand": "{{{",
    "\\RenewDocumentCommand": "{{{",
    "\\patchcmd": "[{{{{{",
    "\\apptocmd": "{{{{",
    "\\pretocmd": "{{{{",
}
_CAPTIONS = {"\\topcaption", "\\bottomcaption", "\\captionabove", "\\captionbelow"}
# A paper may restyle these, but they keep their meaning.
_FIXED = re.compile(
    r"\\(?:sym|tnote|caption|(?:sub)*section|chapter|paragraph|appendix|footnote|cite\w*|ref|par"
    r"|input|include(?:graphics)?|multicolumn|maketitle|\\|.*@.*)"
)
_NOT_CONDITIONAL = {"\\ifthenelse", "\\iff", "\\iftoggle", "\\ifdef", "\\ifbool"}


@dataclass(frozen=True)
class _Macro:
    body: list[Token]
    count: int = 0
    default: list[Token] | None = None


class Expansion:
    def __init__(
        self, source: str, file: str, inputs: Inputs | None, document: RawDocument
    ) -> None:
        self.stream = Stream(tokenize(source, file))
        self.inputs, self.document = inputs, document
        self.macros: dict[str, _Macro] = {}
        self.flags = {"true": True, "false": False, "mmode": True}
        self.branches: list[bool] = []
        self.callers: dict[str, set[str]] = {file: {file}}
        self.made = 0
        self.out: list[Token] = []

    def run(self) -> list[Token]:
        for token in self.stream:
            if token.text[0] == "\\":
                self.command(token)
            else:
                self.out.append(token)
        return self.out

    def command(self, token: Token) -> None:
        name = token.text
        if name in self.macros:
            self.call(token)
        elif name in _DEFINING or name in ("\\def", "\\gdef", "\\edef", "\\let"):
            self.define(token)
        elif name in _INPUT or name in _IMPORT:
            self.bring_in(token)
        elif name in _CAPTIONS:
            self.out.append(token._replace(text="\\caption"))
        elif name in _UNUSED:
            self.stream.drop(_UNUSED[name])
        elif not self.conditional(name):
            self.out.append(token)

    def define(self, token: Token) -> None:
        stream = self.stream
        stream.take("*")
        name = spelling(stream.argument())
        if token.text == "\\let":
            stream.take("=")
            meaning = stream.argument()
            macro = self.macros.get(spelling(meaning))
            if not macro and spelling(meaning) not in _INPUT:
                return
            macro = macro or _Macro(meaning)
        elif token.text in _DEFINING:
            count = spelling(stream.optional() or [])
            default = stream.optional()
            macro = _Macro(stream.argument(), int(count) if count.isdecimal() else 0, default)
        else:
            parameters: list[Token] = []
            while stream.peek() not in ("{", ""):
                parameters += stream.argument() or [next(iter(stream))]
            macro = _Macro(stream.argument(), len(parameters))
            if any(each.text[0] != "#" for each in parameters):
                return
        if name in _NUMBERING_PARTS:
            opening, closing = token._replace(text="{"), token._replace(text="}")
            part = [opening, token._replace(text=name[1:]), closing]
            self.out += [token._replace(text=NUMBERING), *part, opening, *macro.body, closing]
        elif not _FIXED.fullmatch(name) and all(each.text != name for each in macro.body):
            self.macros[name] = macro

    def call(self, token: Token) -> None:
        macro = self.macros[token.text]
        arguments: list[list[Token]] = []
        if macro.default is not None:
            given = self.stream.optional()
            arguments.append(macro.default if given is None else given)
        arguments += [self.stream.argument() for _ in range(min(macro.count, 9) - len(arguments))]
        values = {f"#{k}": argument for k, argument in enumerate(arguments, 1)}
        made = [
            each
            for part in macro.body
            for each in values.get(part.text, [token._replace(text=part.text)])
        ]
        self.spend(len(made) + 1, token)
        self.stream.push(made)

    def spend(self, count: int, token: Token) -> None:
        self.made += count
        if self.made > MOST_MACRO_TOKENS:
            raise Malformed(
                f"{token.text} in line {token.line} of {token.file} expands past the limit of "
                f"{MOST_MACRO_TOKENS:,} tokens"
            )

    def bring_in(self, token: Token) -> None:
        if self.stream.peek() == "{":
            name = self.file_name()
            if token.text in _IMPORT:
                name = f"{name.rstrip('/')}/{self.file_name()}"
        else:
            self.stream.skip_space()
            name = self.bare_name()
        try:
            file, source = self.open(name.strip('"'), token.file)
        except Unreadable as error:
            matters = not re.search(r"glyphtounicode|\.(?:bbl|pgf|tikz|pdf_tex)$", name)
            if matters and isinstance(error, Missing):
                self.document.missing.append(name.removeprefix("./"))
            elif matters:
                self.document.troubles.append(f"{token.file}, line {token.line}: {error}")
            self.out.append(token._replace(text=MISSING))
            return
        tokens = list(tokenize(source, file))
        texts = [each.text for each in tokens]
        if "\\begin{document}" in texts:
            tokens = [each for each in tokens if each.text != "\\end{document}"]
            del tokens[: texts.index("\\begin{document}") + 1]
        if "\\endinput" in texts:
            tokens = tokens[: texts.index("\\endinput")]
        self.spend(len(tokens) if file in self.document.inputs else 0, token)
        self.document.inputs.append(file)
        self.stream.push(tokens)

    def file_name(self) -> str:
        parts = self.stream.argument()
        return "".join(
            spelling(self.macros[each.text].body) if each.text in self.macros else each.text
            for each in parts
        ).strip()

    def bare_name(self) -> str:
        name = ""
        for token in self.stream:
            if token.text[0] in "\\}" or token.text.isspace():
                self.stream.push([token])
                break
            name += token.text
            if " " in token.text:
                break
        return name.partition(" ")[0]

    def open(self, name: str, caller: str) -> tuple[str, str]:
        if self.inputs is None:
            raise Unreadable(f"{name} cannot be brought into printed text.")
        if len(self.document.inputs) >= MOST_INPUTS:
            raise Malformed(f"it brings in more than {MOST_INPUTS:,} files, the limit")
        file, source = self.inputs.read(name, caller)
        if file in self.callers[caller]:
            raise Unreadable(f"{file} brings itself in. It was read once.")
        self.callers[file] = {file, *self.callers[caller]}
        return file, source

    def conditional(self, name: str) -> bool:
        """Where the condition is unknown, both branches are read."""
        setting = re.fullmatch(r"\\(\w+)(true|false)", name)
        if name == "\\newif":
            self.flags[spelling(self.stream.argument())[3:]] = False
        elif setting and setting[1] in self.flags:
            self.flags[setting[1]] = setting[2] == "true"
        elif _opens_branch(name):
            holds = self.flags.get(name[3:])
            if holds is not False or self.skip_branch() == "\\else":
                self.branches.append(holds is True)
        elif name == "\\else":
            if self.branches and self.branches[-1]:
                self.skip_branch()
                self.branches.pop()
        elif name == "\\fi":
            del self.branches[-1:]
        else:
            return False
        return True

    def skip_branch(self) -> str:
        depth = 0
        for token in self.stream:
            if not depth and token.text in ("\\else", "\\fi"):
                return token.text
            depth += _opens_branch(token.text) - (token.text == "\\fi")
        raise Malformed("an \\if has no \\fi")


def _opens_branch(name: str) -> bool:
    return name.startswith("\\if") and name not in _NOT_CONDITIONAL
