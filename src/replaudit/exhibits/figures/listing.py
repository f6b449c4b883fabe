"""The paper's figures, as `audit.json` lists them."""

from replaudit.exhibits.exhibits import Exhibits
from replaudit.result.figures import Figure
from replaudit.sandbox.running.rerun import Rerun
from replaudit.study.folder import Study


def figures(study: Study, done: Rerun, exhibits: Exhibits) -> tuple[Figure, ...]:
    return ()
