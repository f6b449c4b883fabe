"""What a shell script or a Makefile starts."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from replaudit.study.order.file_names import named_by
from replaudit.study.order.makefiles import Makefile
from replaudit.study.source.script import Script, Source, is_document, language_of

# These need the network, a cluster, a licence or a typesetter, none of which the sandbox has.
_OBSTACLE = re.compile(
    r"(?<![\w.$-])(?:curl|wget|kaggle|docker|singularity|sbatch|qsub|srun|module load|sudo|pandoc"
    r"|git clone|(?:pdf|xe|lua)?latex|latexmk|stata(?:-\w+)?|matlab)(?=\s)"
)
_BYSTANDERS = frozenset(
    {"echo", "printf", "cp", "mv", "rm", "cat", "chmod", "touch", "ls", "test", "[", "[[", "sed"}
    | {"black", "flake8", "ruff", "pylint", "pytest", "mypy", "zip", "tar", "git", "grep"}
)
_ASSIGNMENT = re.compile(r"\s*(?:export +)?(\w+)=[\"']?([\w./-]+)[\"']?\s*")
_PUNCTUATION = frozenset("();<>|&")


@dataclass(frozen=True)
class Launch:
    """`steps` are the scripts that `script` starts, in order.

    It is `obstructed` if it cannot get through in the sandbox, though its steps may.
    Make does not start without its `inputs`, which are paths from the study's root.
    """

    script: Script
    steps: tuple[Script, ...]
    obstructed: bool
    inputs: tuple[str, ...] = ()

    @property
    def is_plain(self) -> bool:
        """Whether the arguments of every step are known without running it."""
        return not any("$" in word for step in self.steps for word in step.arguments)


def launch(file: str, sources: Mapping[str, Source], goals: Sequence[str] = ()) -> Launch:
    source = sources[file]
    if source.language == "Shell":
        return _read(Script(file, "Shell"), _shell_lines(source.lines), sources)
    makefile = Makefile(source.lines)
    if goals:
        return _made(Script(file, "Make", tuple(goals)), makefile, sources)
    options = (
        _made(Script(file, "Make", () if goal == makefile.default else (goal,)), makefile, sources)
        for goal in makefile.goals()
    )
    return max(options, key=lambda option: (len(option.steps), not option.obstructed))


def _made(script: Script, makefile: Makefile, sources: Mapping[str, Source]) -> Launch:
    goals, folder = script.arguments or (makefile.default,), posixpath.dirname(script.path)
    lines = [line for goal in goals for line in makefile.commands(goal)]
    inputs = (posixpath.join(folder, name) for goal in goals for name in makefile.inputs(goal))
    return replace(_read(script, lines, sources), inputs=tuple(map(posixpath.normpath, inputs)))


def _shell_lines(lines: Sequence[str]) -> Iterator[str]:
    known: dict[str, str] = {}
    for line in "\n".join(lines).replace("\\\n", " ").split("\n"):
        line = re.sub(r"\$\{?(\w+)\}?", lambda use: known.get(use[1], use[0]), line)
        if assigned := _ASSIGNMENT.fullmatch(line):
            known[assigned[1]] = assigned[2][:200]
        yield line


def _read(script: Script, lines: Iterable[str], sources: Mapping[str, Source]) -> Launch:
    home = folder = posixpath.dirname(script.path)
    steps: list[Script] = []
    obstructed = False
    for line in lines:
        folder = home if script.language == "Make" else folder
        for words in _commands(line):
            if words[0] in ("cd", "pushd") and words[1:] and "$" not in words[1]:
                folder = posixpath.normpath(posixpath.join(folder, words[1])).removeprefix(".")
            elif words[0] not in _BYSTANDERS and "--version" not in words:
                obstructed |= bool(_OBSTACLE.search(" ".join(words) + " "))
                obstructed |= any(_only_from_root(word, folder, sources) for word in words)
                steps += _started(words, folder, sources)
    others = (step for step in steps if step.path != script.path)
    return Launch(script, tuple(dict.fromkeys(others)), obstructed)


def _only_from_root(word: str, folder: str, sources: Mapping[str, Source]) -> bool:
    """A launcher is started in its own folder, and this one was written for the study's root."""
    there = posixpath.normpath(posixpath.join(folder, word))
    return word in sources and word.startswith(f"{folder}/") and there not in sources


def _commands(line: str) -> list[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        found = list(lexer)
    except ValueError:
        found = [word.strip("\"'") for word in line.partition("#")[0].split()]
    runs = groupby(found, lambda word: word in (";", "&&", "||", "|", "&", "(", ")"))
    return [list(run) for separates, run in runs if not separates]


def _started(words: list[str], folder: str, sources: Mapping[str, Source]) -> Iterator[Script]:
    for at, word in enumerate(words):
        before = words[at - 1] if at else ""
        if before in (">", ">>", "-o", "--output"):
            continue
        if word == "make" and "-C" in words[:-1]:
            folder = posixpath.join(folder, words[words.index("-C") + 1])
        names = _names(word, before, words[0])
        files = [file for name in names for file in named_by(name, folder, sources)]
        for file in files:
            takes = words[0] != "for" and not is_document(file) and "BATCH" not in words
            arguments = _arguments(words[at + 1 :]) if takes else ()
            yield Script(file, sources[file].language, arguments)
        if files and words[0] != "for" and "nbconvert" not in words:
            return


def _names(word: str, before: str, command: str) -> list[str]:
    if before == "-m":
        return [word.replace(".", "/") + ending for ending in (".py", "/__main__.py")]
    if word == "make":
        return ["Makefile"]
    quoted = re.findall(r"[\"']([^\"']+)[\"']", word)
    # Commands such as `conda run` have a word that is also the name of a launcher.
    return [n for n in quoted or [word] if language_of(n) and (n != "run" or command == "bash")]


def _arguments(words: list[str]) -> tuple[str, ...]:
    own = list(takewhile(lambda word: not word or not set(word) <= _PUNCTUATION, words))
    if own[-1:] == ["2"] and len(own) < len(words):
        own.pop()
    return tuple(word for word in own if word not in ("$@", "$*"))
