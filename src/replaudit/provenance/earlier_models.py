"""A model whose predictions are another's features is a step that learned from its own rows."""

from collections.abc import Iterator

from replaudit.provenance.events import Fit, Learn, Lineage, Predict
from replaudit.provenance.provenance import Provenance
from replaudit.provenance.rows import disjoint


def earlier_models(provenance: Provenance, fit: Fit) -> Iterator[Learn]:
    """Each model behind a fit's features, such as one that imputed them, as a learned step."""
    made = {each.site: each for each in provenance.index.predictions(fit.features.strands)}
    for predict in made.values():
        model = provenance.trace.get(Fit, predict.fit)
        if model and not _is_stacked(provenance, model, predict, fit):
            yield Learn(
                id=model.id,
                file=model.file,
                line=model.line,
                callers=model.callers,
                step=model.model,
                data=Lineage((*model.outcome.strands, *model.features.strands)),
                across=True,
            )


def _is_stacked(provenance: Provenance, model: Fit, predict: Predict, fit: Fit) -> bool:
    """Stacking predicts the same outcome for each row by a model that left that row out."""
    predicted = provenance.index.row_set(provenance.index.predicted_for(predict))
    left_out = predict.kind == "out-of-bag" or disjoint(predicted, provenance.fitted_rows(model))
    return left_out and (model.outcome.columns == fit.outcome.columns or bool(model.passes))
