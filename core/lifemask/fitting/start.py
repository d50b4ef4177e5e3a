"""The regressor's coefficients for whichever model is in use."""

from lifemask.arrays import FloatArray
from lifemask.fitting.photographed import nearest_identity
from lifemask.geometry.rigid import Similarity
from lifemask.model.morphable import MorphableModel
from lifemask.model.storage import embedded_model
from lifemask.perception.regression import Regression


def regressed_coefficients(model: MorphableModel, face: Regression) -> tuple[FloatArray, ...]:
    """Identity and expression; empty if the regressor was trained for a model that is not at hand."""
    if not face.coefficients or face.model_name == model.name:
        return face.coefficients
    ours, (identity, expression) = embedded_model(), face.coefficients
    if face.model_name != ours.name or model.expression_names != ours.expression_names:
        return ()
    regressed, mean = ours.dense.on(ours.shape(identity)), model.dense.on(model.mean)
    return nearest_identity(model, Similarity.between(regressed, mean)(regressed) - mean), expression
