"""The results in the paper's sentences, as `audit.json` lists them."""

from replaudit.exhibits.exhibits import Exhibits
from replaudit.provenance.provenance import Provenance
from replaudit.result.text_results import TextResult


def text_results(exhibits: Exhibits, provenance: Provenance) -> tuple[TextResult, ...]:
    return ()
