"""`provenance.json`: the provenance graph as W3C PROV-JSON."""

import io
from urllib.parse import quote

from prov.constants import PROV, PROV_LABEL, PROV_TYPE
from prov.identifier import Namespace, QualifiedName
from prov.model import ProvDocument
from prov.serializers.provjson import ProvJSONSerializer

from replaudit.report.exports.exhibits_csv import matches
from replaudit.report.wording import printable
from replaudit.result import Audit, Node

_TERMS = Namespace("replaudit", "urn:replaudit:terms:")

_Attributes = list[tuple[QualifiedName, QualifiedName | str | int]]


def render(audit: Audit) -> str:
    text = io.StringIO()
    # `serialize` on the document would first import the libraries of every other format.
    ProvJSONSerializer(document(audit)).serialize(text, indent=1)
    return text.getvalue() + "\n"


def document(audit: Audit) -> ProvDocument:
    """Each node is an entity, and the step that made it an activity."""
    graph = ProvDocument()
    graph.add_namespace(_TERMS)
    study = graph.add_namespace("study", f"urn:replaudit:study:{_name(audit.study)}:")
    tool = graph.agent(
        study["replaudit"],
        [(PROV_TYPE, PROV["SoftwareAgent"]), *_attributes("replaudit", version=audit.version)],
    )
    rerun = graph.activity(
        study["audit"],
        other_attributes=_attributes(audit.study, date=audit.date, verdict=audit.verdict),
    )
    graph.association(rerun, tool)
    entities, steps = {}, {}
    for node in audit.graph.nodes:
        entities[node.id] = graph.entity(study[f"node-{_name(node.id)}"], _entity(node))
        if node.kind != "source":
            place = _attributes(node.label, file=node.file, line=node.line, times=node.times)
            steps[node.id] = graph.activity(study[f"step-{_name(node.id)}"], other_attributes=place)
            graph.generation(entities[node.id], steps[node.id])
    for earlier, later in audit.graph.edges:
        if earlier in entities and later in entities:
            graph.derivation(entities[later], entities[earlier], steps.get(later))
            if later in steps:
                graph.usage(steps[later], entities[earlier])
    for number, table in enumerate(audit.tables, 1):
        facts = _attributes(table.label, file=table.file, line=table.line, status=table.status)
        exhibit = graph.entity(study[f"exhibit-{number}"], [(PROV_TYPE, _TERMS["exhibit"]), *facts])
        given = (match.node for match in matches(table) if match.status in ("matched", "close"))
        for source in dict.fromkeys(node for node in given if node and node in entities):
            graph.derivation(exhibit, entities[source])
    return graph


def _entity(node: Node) -> _Attributes:
    facts = _attributes(node.label, file=node.file, line=node.line, rows=node.rows)
    return [(PROV_TYPE, _TERMS[node.kind]), *facts]


def _attributes(label: str, **facts: str | int | None) -> _Attributes:
    found: _Attributes = [(PROV_LABEL, printable(label))]
    for name, value in facts.items():
        if value is not None:
            found.append((_TERMS[name], printable(value) if isinstance(value, str) else value))
    return found


def _name(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")
