"""A model that gives another its features or its settings is a step that learned from rows."""

from collections.abc import Iterator

from replaudit.provenance.choices import Choices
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


def setting_searches(provenance: Provenance, fit: Fit, predict: Predict) -> Iterator[Learn]:
    """The fits by whose criteria a forecast's order or transformation was chosen."""
    for choice in Choices(provenance.trace).of(fit):
        tried = [each for number in choice.among if (each := provenance.trace.get(Fit, number))]
        # A choice among other models' variables is a recorded step already.
        if tried and (choice.how == "search" or predict.ahead is not None):
            strands = (strand for each in tried for strand in each.outcome.strands)
            yield Learn(
                id=tried[-1].id,
                file=choice.file,
                line=choice.line,
                callers=choice.callers,
                step=tried[0].model if choice.how == "search" else f"choice of {tried[0].model}",
                data=Lineage(tuple(dict.fromkeys(strands))),
                across=True,
            )


def _is_stacked(provenance: Provenance, model: Fit, predict: Predict, fit: Fit) -> bool:
    """Stacking predicts the same outcome for each row by a model that left that row out."""
    predicted = provenance.index.row_set(provenance.index.predicted_for(predict))
    left_out = predict.kind == "out-of-bag" or disjoint(predicted, provenance.fitted_rows(model))
    return left_out and (model.outcome.columns == fit.outcome.columns or bool(model.passes))
