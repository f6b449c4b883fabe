"""Collect everything that a paper's numbers may have come from."""

from collections.abc import Collection
from dataclasses import dataclass

from replaudit.outputs.models import models
from replaudit.outputs.output import Output
from replaudit.outputs.scores import scores
from replaudit.provenance.provenance import Provenance
from replaudit.result import Remark
from replaudit.sandbox.rerun import Rerun
from replaudit.study.folder import Study


@dataclass(frozen=True)
class Gathered:
    """`troubles` name the files that were not read. `written` are the paths that the rerun wrote."""

    outputs: tuple[Output, ...]
    troubles: tuple[Remark, ...]
    written: frozenset[str]


def gather(
    study: Study,
    done: Rerun,
    provenance: Provenance,
    without: Collection[str],
    *,
    only_rewritten: bool = False,
) -> Gathered:
    """`without` are the paper's own files."""
    outputs = () if only_rewritten else (*models(provenance.trace), *scores(provenance))
    return Gathered(outputs, (), done.written)
