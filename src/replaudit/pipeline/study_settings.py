"""What a study's own `replaudit.toml` does to its audit. It must never earn the verdict."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace as changed
from pathlib import Path

from msgspec.structs import replace

from replaudit.pipeline import verdict
from replaudit.refusal import Refusal
from replaudit.result import Audit, Finding, Remark
from replaudit.sandbox.options import Options
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study
from replaudit.study.inputs.inventory import take_inventory
from replaudit.study.inputs.settings import FILE, Settings
from replaudit.study.order import sequence, versions
from replaudit.study.order.dependencies import ScriptGraph


def overruled(study: Study, entries: Sequence[object], papers: Sequence[object]) -> Study:
    """The study without those of its settings that the auditor's options replace."""
    asked = study.settings
    asked = replace(asked, entries=()) if entries else asked
    return changed(study, settings=replace(asked, paper=()) if papers else asked)


def limited(options: Options, study: Study, fixed: Collection[str]) -> Options:
    """The study may lower the limits that the user did not fix."""
    asked, timeout, memory = study.settings, options.timeout, options.memory
    return changed(
        options,
        timeout=timeout if "timeout" in fixed else asked.timeout_within(timeout),
        memory=memory if "memory" in fixed else asked.memory_within(memory),
    )


def papers(study: Study, named: Sequence[Path]) -> list[Path]:
    """Those that the user named, or else those that the study does."""
    own = [study.root / paper for paper in study.settings.papers]
    return named_papers(study, named or own)


def named_papers(study: Study, names: Sequence[Path]) -> list[Path]:
    """A name is relative to the working directory, or else to the study."""
    paths = []
    for name in names:
        if not (path := next(filter(os.path.isfile, (name, study.root / name)), None)):
            raise Refusal(f"--paper {name} is not a file. Check its path.")
        paths.append(path.resolve())
    return paths


def with_reasons(audit: Audit, asked: Settings) -> Audit:
    """Give each finding the reason for which the study would let it stand, and judge the audit."""
    found = tuple(
        replace(each, reason_given=asked.accepted(each), accepted=None) for each in audit.findings
    )
    unmatched = (replace(remark, about="settings") for remark in asked.unmatched(found))
    limits = (remark for remark in audit.not_checked if remark.about != "settings")
    return verdict.judged(replace(audit, findings=found, not_checked=(*unmatched, *limits)))


def accepting(audit: Audit, accept: bool) -> Audit:
    """The study's reasons clear their findings only if the auditor accepts them."""

    def cleared(finding: Finding) -> Finding:
        reason = finding.reason_given or finding.accepted
        return replace(finding, reason_given=reason, accepted=reason if accept else None)

    return verdict.judged(replace(audit, findings=tuple(map(cleared, audit.findings))))


def steps_left_out(study: Study) -> Iterator[Remark]:
    """Arguments that the study's own launcher gives a script, and its entries do not."""
    if not (study.settings.entries and study.scripts):
        return
    found = take_inventory(study.root)
    graph = ScriptGraph(found.sources)
    ran = {(script.path, script.arguments) for script in study.scripts}
    for launcher in sequence.entries(graph, found.files, versions.Manuscripts()):
        if launcher.path not in graph.launches or launcher.path in study.reached:
            continue
        for step in graph.launches[launcher.path].steps:
            others = any(path == step.path and arguments for path, arguments in ran)
            if (step.arguments or others) and (step.path, step.arguments) not in ran:
                message = (
                    f"It runs `{' '.join((step.path, *step.arguments))}`, which the entries of "
                    f"{FILE} leave out."
                )
                advice = "Name what to run with --entry."
                yield Remark(message=message, advice=advice, file=launcher.path)


def limits_lowered(audit: Audit, given: Options, done: Rerun) -> Audit:
    """Say whose limit it was, if a script did not get through under it."""
    kinds = {cause.kind for cause in done.causes}
    lowered = [
        Remark(
            message=f"The study itself lowers the `{name}` that stopped a script.",
            advice=f"Give --{name} to overrule it.",
            file=FILE,
        )
        for name, kind in (("timeout", "time"), ("memory", "memory"))
        if getattr(done.options, name) < getattr(given, name) and kind in kinds
    ]
    return replace(audit, interventions=(*lowered, *audit.interventions))
