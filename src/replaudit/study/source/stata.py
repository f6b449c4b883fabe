"""Stata's commands, and the files that they plainly read and write. The code is never run."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from replaudit.study.source.file_use import FileUse, Verb, names_in

_PIECE = re.compile(
    r'"[^"\n]*"|/\*|\*/|(?<!\S)///[^\n]*\n|(?<!\S)//[^\n]*|^[ \t]*\*(?!/)|^[ \t]*#d\w*[^\n]*|[;\n]'
    r'|[^"/*;\n]+|.',
    re.M,
)
_PREFIX = re.compile(r"(?:(?:qui\w*|n|noi\w*|cap\w*|else|frame \w+ ?(?=:))(?:\s*:\s*|\s+))*")
_MACRO = re.compile(r"\$\{(\w+)\}|\$(\w+)|`(\w+)'|`[^`']*'")
_DEFINITION = re.compile(r"(?:gl\w*|loc\w*)\s+(\w+)\s*=?\s*(.*)")
_TEMPORARY = re.compile(r"tempfile\s+(.*)")
_PROGRAM = re.compile(r"pr(?:og\w*)? (?:de\w* )?(\w+)")
_USING = re.compile(r"\busing\b\s*(.*)")
_OPTION = re.compile(r"\b(sav\w*|keep|data\w*|coor\w*|out\w*|file\w*)\(([^()]+)\)")
_FILE = re.compile(r'"([^"]*)"|([^\s,"]+)|(,)')
_GUARD = re.compile(r"cap\w*\b|if\s*\(?\s*(0|_rc)\b|if\s+!?\s*(_rc|fileexists)")
_LONGEST = 500
# A command, what it does with its file, and the ending that Stata adds to a name with none.
_COMMANDS: tuple[tuple[re.Pattern[str], Verb, str], ...] = (
    (re.compile(r"(use?|u)\b"), "reads", ".dta"),
    (re.compile(r"(m?merge|append|joinby|cross)\b(?=.*\busing\b)"), "reads", ".dta"),
    (re.compile(r"(do|run|include)\b"), "reads", ".do"),
    (re.compile(r"import\s+delim\w*"), "reads", ".csv"),
    (re.compile(r"import\s+(exc\w*|spss|sas\w*|dbase)|(insheet|infile|infix)\b"), "reads", ""),
    (re.compile(r"(sa|sav|save|saveold)\b"), "writes", ".dta"),
    (re.compile(r"export\s+delim\w*"), "writes", ".csv"),
    (re.compile(r"(graph\s+)?export\s+(exc\w*)?|outsheet\b|outfile\b"), "writes", ""),
    (re.compile(r"copy\b(?=.*://)"), "downloads", ""),
    (re.compile(r"unzipfile\b"), "unpacks", ".zip"),
)


class Command(NamedTuple):
    line: int
    text: str


def commands(lines: Sequence[str]) -> Iterator[Command]:
    """Without comments, and with continued lines joined."""
    end, text, line, first, nesting = "\n", "", 1, 1, 0
    for piece in _PIECE.findall("\n".join([*lines, ""])):
        if text.lstrip().startswith("*") and not nesting and piece not in (end, "/*"):
            pass
        elif piece == "/*" or (nesting and piece == "*/"):
            nesting += 1 if piece == "/*" else -1
        elif nesting or piece.startswith("//"):
            text += " "
        elif piece.lstrip().startswith("#d"):
            end, text = ";" if ";" in piece else "\n", ""
        elif piece == end:
            if text.strip() and not text.lstrip().startswith("*"):
                yield Command(first, " ".join(text.split()))
            text = ""
        else:
            first = first if text.strip() else line
            text += piece
        line += piece.count("\n")


def programs(code: Sequence[Command]) -> Iterator[str]:
    return (found[1] for _, text in code if (found := _PROGRAM.match(text)))


def file_uses(
    file: str, code: Sequence[Command], macros: dict[str, str], own: Container[str]
) -> Iterator[FileUse]:
    """`macros` gains the paths that are defined here, for the files that follow.

    The study's `own` commands may make a file's name of any word that they are given.
    """
    guards: list[bool] = []
    for line, command in code:
        guarded = any(guards) or bool(_GUARD.match(command))
        guards = guards[:-1] if command.startswith("}") else guards
        guards += [guarded] if command.endswith("{") else []
        text = _expanded(_PREFIX.sub("", command, count=1), macros)
        if temporary := _TEMPORARY.match(text):
            macros.update(dict.fromkeys(temporary[1].split(), "*"))
        elif defined := _DEFINITION.match(text):
            # Only a server's address is kept, as a loop or a master may give any other value.
            macros[defined[1]] = defined[2].strip('"')[:_LONGEST] if "://" in defined[2] else "*"
        if (words := re.findall(r"\w+", text)) and words[0] in own:
            yield from (FileUse("names", word, file, line) for word in words[1:])
        yield from (FileUse(verb, path, file, line, guarded) for verb, path in _uses(text))


def _expanded(text: str, macros: dict[str, str]) -> str:
    text = text.replace('`"', '"').replace("\"'", '"').replace("\\", "/")
    for _ in range(3):
        text = _MACRO.sub(lambda name: macros.get(name[name.lastindex or 0], "*"), text)
    return re.sub(r"\*+", "*", text)


def _uses(text: str) -> Iterator[tuple[Verb, str]]:
    for pattern, verb, ending in _COMMANDS:
        if found := pattern.match(text):
            using = _USING.search(text)
            paths = _paths(using[1] if using else text[found.end() :])
            for path in paths if text.startswith("append") else paths[:1]:
                yield verb, _ended(path, ending)
            if verb != "downloads":
                return
    # Many commands save a file by an option or after `using`, and give it an ending of their own.
    for option, rest in (*_OPTION.findall(text), *(("", each) for each in _USING.findall(text))):
        for path in _paths(rest)[:1]:
            yield "writes" if option.startswith("sav") else "names", _ended(path, ".dta")
    quoted = re.findall(r'"([^"]+)"', text)
    yield from (("names", each) for each in (*quoted, *names_in(text)))


def _ended(path: str, ending: str) -> str:
    return path if "." in path.rpartition("/")[2] else path + ending


def _paths(text: str) -> list[str]:
    paths: list[str] = []
    for quoted, bare, comma in _FILE.findall(text):
        if comma or bare in ("if", "in"):
            break
        paths += filter(None, [quoted.strip() or bare])
    return paths
