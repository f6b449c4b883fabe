"""Which of a study's files are its manuscript and appendices."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Found:
    papers: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()


def find_papers(root: Path, files: Sequence[str]) -> Found:
    return Found(tuple(file for file in files if Path(file).stem == "paper"))
