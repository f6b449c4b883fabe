"""Collect everything that a paper's numbers may have come from."""

from collections.abc import Collection
from dataclasses import dataclass

from replaudit.exhibits.outputs.file_outputs import file_outputs, result_files
from replaudit.exhibits.outputs.models import models
from replaudit.exhibits.outputs.output import Output
from replaudit.exhibits.outputs.scores import scores
from replaudit.exhibits.outputs.script_logs import printed
from replaudit.provenance.provenance import Provenance
from replaudit.result import Remark
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study


@dataclass(frozen=True)
class Gathered:
    """`troubles` name the files and logs that were not read, and `missed` those of the rerun."""

    outputs: tuple[Output, ...]
    troubles: tuple[Remark, ...]
    missed: tuple[Remark, ...]


def gather(
    study: Study,
    done: Rerun,
    provenance: Provenance,
    without: Collection[str],
    *,
    only_rewritten: bool = False,
) -> Gathered:
    """`without` are the paper's own files. With `only_rewritten`, the outputs are just those of
    the shipped files that the rerun wrote again, in both versions."""
    trace = provenance.trace
    found: list[Output | Remark] = []
    if not only_rewritten:
        found += [*models(trace), *scores(provenance), *printed(done, trace)]
    of_logs = [each for each in found if isinstance(each, Remark)]
    found += file_outputs(result_files(study, done, trace, without, only_rewritten), done, trace)
    troubles = tuple(each for each in found if isinstance(each, Remark))
    return Gathered(
        tuple(each for each in found if isinstance(each, Output)),
        troubles,
        tuple(each for each in troubles if each in of_logs or each.file in done.writers),
    )
