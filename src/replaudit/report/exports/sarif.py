"""`audit.sarif`: SARIF 2.1.0, for code scanning in the authors' repository."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from replaudit.report import identity, manual, wording
from replaudit.result import Audit, Finding, Remark

INCOMPLETE = "audit-incomplete"

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_INCOMPLETE_HELP = (
    "Part of the study was not checked. A script did not run to its end, or the trace has a gap, "
    "so the absence of findings does not clear it."
)

Json = dict[str, object]


class _Entry(NamedTuple):
    rule: str
    file: str
    line: int | None
    fingerprint: str
    rest: Json

    @property
    def where(self) -> tuple[str, str, int | None]:
        return self.rule, self.file, self.line


def render(audit: Audit) -> str:
    found = zip(audit.findings, identity.fingerprints(audit), strict=True)
    # Code scanning ignores suppressions, so an accepted finding would stay an open alert.
    entries = [*(_entry(*pair) for pair in found if not pair[0].accepted), *_shortfalls(audit)]
    on_line = Counter(each.where for each in entries)
    results = [_result(each, on_line[each.where] > 1) for each in entries]
    sections = manual.sections() | {INCOMPLETE: _INCOMPLETE_HELP}
    used = dict.fromkeys(str(result["ruleId"]) for result in results)
    rules = [_rule(rule, sections.get(rule)) for rule in used]
    accepted = (
        f"{wording.where(each)}: {each.rule} was accepted. {each.accepted}"
        for each in audit.findings
        if each.accepted
    )
    notes = [
        {"level": "note", "message": _message(words)}
        for words in (*accepted, *map(wording.placed, audit.not_checked))
    ]
    run = {
        "tool": {"driver": {"name": "replaudit", "version": audit.version, "rules": rules}},
        # Code scanning drops all results of an unsuccessful run, so a shortfall is a result.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": results,
        "properties": {"study": audit.study, "verdict": audit.verdict},
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: str, section: str | None) -> Json:
    summary = manual.summary(section).rstrip(".") + "." if section else rule
    text = _braces(section or rule)
    return {
        "id": rule,
        "shortDescription": {"text": _braces(summary)},
        "fullDescription": {"text": _braces(summary)},
        "help": {"text": text, "markdown": text},
    }


def _result(entry: _Entry, shares_line: bool) -> Json:
    """Code scanning goes by `primaryLocationLineHash` alone. Its upload action works that out from
    the line's text, and warns of any other value. So ours is given only if a line tells nothing.
    """
    fingerprints = {"replaudit/v1": entry.fingerprint}
    if shares_line or not entry.line:
        fingerprints["primaryLocationLineHash"] = entry.fingerprint
    return {
        "ruleId": entry.rule,
        "locations": [_location(entry.file, entry.line)],
        "partialFingerprints": fingerprints,
        **entry.rest,
    }


def _entry(finding: Finding, fingerprint: str) -> _Entry:
    words = [finding.message, finding.mend, *filter(None, [wording.request_to_accept(finding)])]
    if finding.recheck:
        words.insert(1, wording.correction(finding.recheck))
    if finding.page or finding.cell:
        words.insert(0, f"{wording.where(finding)}:")
    related = [
        _location(each.file, each.line) | {"id": number, "message": _message(each.message)}
        for number, each in enumerate(finding.related, 1)
        if each.file
    ]
    rest: Json = {
        "level": finding.severity,
        "message": _message(" ".join(words)),
        "relatedLocations": related,
        "properties": {"evidence": finding.evidence},
    }
    return _Entry(finding.rule, finding.file, finding.line, fingerprint, rest)


def _shortfalls(audit: Audit) -> Iterator[_Entry]:
    """These are errors, as nothing less fails a check. Each needs a file, or it is not shown."""
    remarks = [*(wording.stop_remark(run) for run in audit.runs if run.status != "ok"), *audit.gaps]
    if audit.verdict == "incomplete" and not remarks:
        remarks = [Remark(message=wording.verdict(audit))]
    anywhere = next((run.script for run in audit.runs), audit.study)
    keys = [(INCOMPLETE, r.file or anywhere, identity.without_numbers(r.message)) for r in remarks]
    for remark, fingerprint in zip(remarks, identity.digests(keys), strict=True):
        message = _message(f"The audit is incomplete. {wording.placed(remark)}")
        rest: Json = {"level": "error", "message": message}
        yield _Entry(INCOMPLETE, remark.file or anywhere, remark.line, fingerprint, rest)


def _location(file: str, line: int | None) -> Json:
    uri = quote(file.lstrip("/"), errors="surrogateescape")
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": max(line or 1, 1)},
        }
    }


def _message(words: str) -> Json:
    """Brackets would make a link, and braces a placeholder."""
    return {"text": _braces(re.sub(r"[\\\[\]]", r"\\\g<0>", wording.printable(words)))}


def _braces(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
