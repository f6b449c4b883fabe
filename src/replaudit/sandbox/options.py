"""How a study is rerun."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from replaudit.languages.language import Language


def default_memory() -> int:
    return int(psutil.virtual_memory().total) * 3 // 4


@dataclass(frozen=True)
class Options:
    """Limits hold for each script: seconds, and bytes of memory, of files and of printed text.

    Without `run`, no script is run and nothing is installed for one. `twice` runs everything
    again on a fresh copy. `era` asks for the package versions of that day in the `dated`
    languages, and `old_sampler` for the `sample()` of R before 3.6. `extras` are packages that no
    import names, each after its language. `recheck` is the seconds for all rechecks, or 0 for none.
    `blind` is the same for blind reruns. `retry` allows tries under other conditions.
    `old_factors` is the `stringsAsFactors` of R 3, and follows from the study and the `era`.
    """

    python: Path | None = None
    rscript: Path | None = None
    timeout: float = 3600
    memory: int = field(default_factory=default_memory)
    sandboxed: bool = True
    output: int = 4 * 2**30
    printed: int = 64 * 2**20
    run: bool = True
    twice: bool = False
    retry: bool = True
    recheck: float = 120
    blind: float = 600
    era: datetime.date | None = None
    dated: frozenset[str] = frozenset()
    old_sampler: bool = False
    old_factors: bool = False
    extras: frozenset[tuple[str, str]] = frozenset()

    def interpreter(self, language: Language) -> Path | None:
        """The user's own, from the field that is named for the language's option."""
        command: Path | None = getattr(self, language.option)
        return command
