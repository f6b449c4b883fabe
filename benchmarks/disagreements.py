"""Audit studies, and list each score on which the blind rerun and the rules disagree.

Each is a fault in one of the two. With no folder named, every fixture is audited.

    python benchmarks/disagreements.py [STUDY ...] [--out DIR] [--timeout S]
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import replaudit
from replaudit.report import blind_reruns, wording
from replaudit.result import Audit

FIXTURES = Path(__file__).parents[1] / "fixtures"


def disagreements(audit: Audit) -> Iterator[str]:
    for finding in audit.findings:
        if finding.by_experiment:
            yield f"{wording.where(finding)}: predictions changed, and no rule says why"
        elif finding.blind and finding.blind.outcome == "unchanged" and finding.severity != "note":
            yield f"{wording.where(finding)}: {finding.rule}, and no prediction changed"
    accused = {node for finding in audit.findings for node in finding.path}
    for score in audit.scores:
        unchanged = score.blind and score.blind.outcome == "unchanged"
        if unchanged and score.rows_in_fit and score.node not in accused:
            yield f"{score.file}:{score.line}: in the fit by the trace, and no prediction changed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", type=Path, help="studies, or audits of them")
    parser.add_argument("--out", type=Path, help="keep the audits here")
    parser.add_argument("--timeout", type=float, default=600)
    args = parser.parse_args()
    outcomes: Counter[str] = Counter()
    reasons: Counter[str | None] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for number, study in enumerate(args.studies or sorted(FIXTURES.glob("*/*/*/")), 1):
            if (study / "audit.json").exists():
                audit = replaudit.load(study)
            else:
                out = Path(args.out or scratch, str(number))
                audit = replaudit.audit(study, out, timeout=args.timeout)
            for score, blind in blind_reruns.tested_scores(audit):
                if not score.rows_in_fit:
                    outcomes[blind.outcome] += 1
                    reasons[blind.reason] += 1
            for line in disagreements(audit):
                print(f"{study}  {line}", flush=True)
    decided = outcomes.total() - outcomes["undecided"]
    print(f"Decided {decided} of {outcomes.total()} held-out scores: {dict(outcomes)}")
    for reason, count in reasons.most_common():
        if reason:
            print(f"{count:5}  {reason}")


if __name__ == "__main__":
    main()
