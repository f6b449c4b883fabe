"""R behind the interface of a language.

Its recorder is `recorders/r`, and it is installed by `sandbox/environments/r`. Three things exist
only in R, and so need no interface: knitr's chunk options (`study/documents`), scripts that share a
session (`study/order/r_sessions.py`) and the old `sample()` (`sandbox/running/retries.py`).
"""

import os
import re
from collections.abc import Collection, Mapping
from datetime import date
from pathlib import Path

from replaudit.languages.language import RECORDERS, Errors, Interpret, Language, Lines, Parsed
from replaudit.languages.r import cells, imports, scanning, statements, syntax

_RECORDER = RECORDERS / "r" / "launch.R"
_LAST_YEARS = {
    "3.4": 2018,
    "3.5": 2019,
    "3.6": 2020,
    "4.0": 2021,
    "4.1": 2022,
    "4.2": 2023,
    "4.3": 2024,
    "4.4": 2025,
}
_ERRORS = Errors(
    missing_package=r"(?:there is no package called|[Rr]equired packages? (?:is|are) missing:)"
    r" \W?([\w.]+)|install is required for (\w+(?:\.\w+)*)"
    r"|[Pp]ackages? [^\w\s]([\w.]+)\W (?:\([<>= \d.-]+\) )?(?:and \W[\w.]+\W )?(?:is |are )?"
    r"(?:required|needed|must be installed|not (?:installed|available))"
    r"|[Nn]eeds? (?:the )?[Pp]ackage \W?(\w+(?:\.\w+)*)"
    r"|[Tt]he \W?(\w+(?:\.\w+)*)\W? package (?:is required|is needed|must be|needs to be)"
    r"|(?:[Ii]nstall|requires) (?:the )?(?:package )?[^\w\s]([\w.]+)\W (?:package|first)"
    r"|[Ii]nstall the ([\w.]+) package",
    # require() only warns of a missing package.
    maybe_missing_package=r"^could not find function",
    no_memory=r"cannot allocate (vector|memory)",
    no_network=r"open the connection to .(http|ftp)|cannot open URL|download failed|[Ii]nternet",
    no_facility=r"namespace load failed|unable to load shared object|failed in loadNamespace"
    r"|invalid font|RStudio not running|no TeX installation|limit of \d+ connections"
    # What system() says of a program that is not there, and two packages that do not fit.
    r"|error in running command|loaded, but .{1,30} is required",
    undefined=r"(?:object|could not find function) \W([\w.]+)\W",
    no_file=r"cannot open (the connection|(compressed )?file)|does not exist in current"
    r"|unable to open file|\.\w+' does not exist",
    changed_api=r"defunct|not an exported object|unused argument|condition has length > 1"
    r"|in coercion to .logical|setting scipen=\S+ is out of range",
    still_worked={r"in coercion to .logical": date(2022, 3, 31)},
    out_of_reach=r"condition has length > 1",
    follows=r"object \W.+\W not found|could not find function"
    r"|object of type 'closure' is not subsettable|plot\.new has not been called",
    timeless=r"\bunexpected \S|undefined columns selected|[Cc]olumn \S+ (doesn't|does not) exist",
    own_check=r"\b(stop|stopifnot|abort)\(",
    outside={
        "arguments": "commandArgs",
        "environment": r"Sys\.getenv",
        "machine": r"detectCores|availableCores|getRversion|R\.[Vv]ersion|packageVersion",
        "program": "system2?",
    },
)


def _parse(
    sources: Mapping[str, Lines], running: Collection[str], interpret: Interpret
) -> dict[str, Parsed]:
    """R is not installed only to read code that will not run."""
    roots = syntax.parse(sources, interpret) if running else {}
    return {
        file: Parsed(
            statements.statements(root),
            imports.packages(root) if root.children else imports.packages_in_text(sources[file]),
        )
        for file, root in roots.items()
    }


def dotted(version: str) -> str:
    """R's 1.0-11 and conda's 1.0_11 are both 1.0.11."""
    return re.sub(r"[-_]", ".", version)


def _start_options(folder: Path) -> list[str]:
    """renv's profile would hide the prepared packages, and then try to download its own."""
    return ["--no-init-file"] if os.path.lexists(folder / "renv" / "activate.R") else []


R = Language(
    name="R",
    ending=".r",
    scan=scanning.scan,
    parse=_parse,
    plain_cell=cells.plain,
    inline_code=r"(?<!`)`(?:r|\{r\})[ #] *([^`]+)`",
    plain_inline=cells.inline,
    listed_versions=dotted,
    last_days={version: date(year, 4, 20) for version, year in _LAST_YEARS.items()},
    option="rscript",
    oldest=(4, 2),
    recorder=_RECORDER,
    start_options=_start_options,
    stand_ins={"Rscript": "rscript.sh", "R": "r.sh"},
    shell_command=r"[^#]*\b(Rscript|R)\s+(-|<|CMD)",
    errors=_ERRORS,
    replay=("--vanilla", _RECORDER),
    saved_endings=(".rds", ".rdata", ".rda"),
    unpack=("--vanilla", Path(__file__).with_name("unpack.R")),
)
