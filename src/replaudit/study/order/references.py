"""Which of a study's R and Python files import, source or start which others."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from replaudit.languages.registry import LANGUAGES
from replaudit.languages.tokens import strings
from replaudit.study.order import pipelines
from replaudit.study.order.file_names import as_pattern, named_by
from replaudit.study.source.script import LAUNCHERS, Source, is_document, language_of

_STARTS_CODE = re.compile(
    r"\b(?:(?:source\w*|system2?|exec|run_path|rscript|import_module) \(|subprocess\b)"
    r"|\b(?:spec_from_file_location|read_chunk|tar_(?:source|quarto|knit)\w*) \("
    r"|\b(?:\w*render|knit\w*) \(|, (?:source|render|rmarkdown : : render) [,)]"
)
_SHELLS_OUT = re.compile(r"system|subprocess")
_INTERPRETER = re.compile(
    r"(?i:r_?script|python|executable|interpreter|jupyter|papermill|quarto)"
    r"|(?<![\w./])(?:R|bash|sh)(?![\w./])|^\./"
)
_RENDERS = re.compile(
    r"render|knit(?!r\b)|quarto|purl|sweave|stangle|nbconvert|jupyter|papermill|local = TRUE", re.I
)
# These do something to a file of code, but do not run it.
_HANDLES = re.compile(
    r"\b(?:(?:file \. |file_)(?:copy|edit|remove|delete|rename|move|show|info|exists)|unlink|zip"
    r"|copy(?:2|file)?|word_?count\w*|text_stats|spell_check\w*|style_file|lint|navigateToFile"
    r"|i_am|readLines|read_lines) \("
)
_LISTS_FILES = re.compile(r"\b(?:list \. files|dir|dir_ls|r?glob|listdir|sourceDirectory) \(")
_COMMAND = re.compile(r"^(?:Rscript|python[\d.]*|R CMD BATCH|bash|sh)\s+(?:-\S+\s+)*(\S+).*")
_MESSAGES = ("stop", "message", "warning", "cat", "print", "raise")


def imported(file: str, sources: Mapping[str, Source]) -> set[str]:
    source = sources[file]
    found = (
        LANGUAGES[source.language].own_files(each, file, sources) for each in source.scan.modules
    )
    return set[str]().union(*found)


def started(file: str, sources: Mapping[str, Source]) -> list[str]:
    """The files that a file sources or runs, in the order in which it names them."""
    source, folder = sources[file], posixpath.dirname(file)
    found: list[str] = []
    for statement in source.statements:
        texts = strings(statement)
        if "run_line_magic" in statement and texts[:1] == ["run"]:
            words = (word.strip("\"'") for word in " ".join(texts[1:]).split())
            found += (other for word in words for other in named_by(word, folder, sources))
    if starts_code(source):
        found += _run_files(file, sources)
    found += pipelines.started(file, sources)
    return [other for other in dict.fromkeys(found) if other != file]


def starts_code(source: Source) -> bool:
    return bool(_STARTS_CODE.search(source.bare))


def listed_files(source: Source) -> Iterator[str]:
    """A pattern for the names in each listing of a folder, as far as it tells their ending."""
    for statement in source.statements:
        if _LISTS_FILES.search(" ".join(statement)):
            endings = re.findall(r"[*\\]\.(\w+)", " ".join(strings(statement)))
            yield from [f"*.{ending.lower()}" for ending in endings] or ["*"]


def _run_files(file: str, sources: Mapping[str, Source]) -> Iterator[str]:
    """A name that is not given to a call at once counts if the script has the means to run it."""
    source = sources[file]
    texts = [text for statement in source.statements for text in strings(statement)]
    only_shells_out = all(map(_SHELLS_OUT.match, _STARTS_CODE.findall(source.bare)))
    may_run = not only_shells_out or any(map(_INTERPRETER.search, (source.bare, *texts)))
    may_render = any(map(_RENDERS.search, (source.bare, *texts)))
    evaluates = "eval (" in source.bare
    for statement in source.statements:
        code = " ".join(statement)
        if statement[0] in _MESSAGES:
            continue
        if may_run and _STARTS_CODE.search(code):
            yield from _named_files(statement, file, sources)
        elif evaluates or not _HANDLES.search(code):
            named = _named_files(statement, file, sources)
            yield from (
                other
                for other in named
                if sources[other].language in LAUNCHERS
                or (may_render if is_document(other) else may_run)
            )


def _named_files(statement: list[str], file: str, sources: Mapping[str, Source]) -> Iterator[str]:
    folder = posixpath.dirname(file)
    texts = [_COMMAND.sub(r"\1", text) for text in strings(statement)]
    if _LISTS_FILES.search(" ".join(statement)):
        yield from _listed(texts, file, sources)
        return
    for at, text in enumerate(texts):
        whole = language_of(f"x{text}") and "." in text
        if whole and (files := named_by(text, folder, sources)) and "*" not in as_pattern(text):
            longer = named_by("/".join(texts[: at + 1]), folder, sources)
            yield from files if len(files) == 1 else longer or files
        elif whole:
            yield from _computed(texts[: at + 1], file, sources)
    if "import_module" in statement:
        yield from _computed([".py"], file, sources)


def _listed(texts: list[str], file: str, sources: Mapping[str, Source]) -> Iterator[str]:
    """The code in a folder whose files are listed."""
    endings = re.findall(r"\.[\[(]?([A-Za-z]+)", texts[-1].rpartition("/")[2]) if texts else []
    if endings and not language_of(f"x.{endings[-1].replace('Rr', 'R').replace('rR', 'R')}"):
        return
    places = [posixpath.dirname(text) if "*" in text else text for text in texts]
    ending = LANGUAGES[sources[file].language].ending
    folder = posixpath.dirname(file)
    for place in filter(None, places):
        pattern = "*" if posixpath.normpath(place) == "." else f"{place.rstrip('/')}/*"
        yield from named_by(f"{pattern}{ending}", folder, sources)
    if endings and not any(re.fullmatch(r"[\w./ -]+", place) for place in places):
        yield from named_by(f"*{ending}", folder, sources)


def _computed(parts: list[str], file: str, sources: Mapping[str, Source]) -> list[str]:
    """The files that fit a name built from parts. Where some are named bare, only those."""
    pattern = as_pattern("*".join(parts)).replace("*/*", "/*")
    ending = PurePosixPath(f"x{pattern}").suffix.lower()
    kin = [other for other in sources if other.lower().endswith(ending) and not is_document(other)]
    words = {text for statement in sources[file].statements for text in strings(statement)}
    fitting = named_by(pattern, "\0", kin) if len(parts) > 1 or "*" in pattern else []
    if len(parts) > 1 and not fitting:
        fitting = named_by(as_pattern("/*".join(parts)), "\0", kin)
    if "*" not in pattern and pattern.lower() != ending:
        return []
    bare = [other for other in fitting or kin if PurePosixPath(other).stem in words]
    return bare or fitting
