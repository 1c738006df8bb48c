"""What a recipe may ask for once the best weights are chosen."""

import logging
from collections.abc import Sequence

import torch

from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.prediction import Prediction
from hf_dst.models.base import SchemaModel, TrackerModel
from hf_dst.scoring.calibration import fit_curve, judged_changes
from hf_dst.scoring.score import score
from hf_dst.tracking.evaluation import predict
from hf_dst.tracking.tracker import Tracker
from hf_dst.training.recipe import Recipe

logger = logging.getLogger(__name__)

_OFFER_THRESHOLDS = (0.0, 0.6, 0.7, 0.8)


def _choose_offer_threshold(
    model: TrackerModel, validation: Sequence[LabeledDialogue]
) -> list[Prediction]:
    """Raise the threshold until joint goal accuracy falls. Returns the best one's predictions."""
    tried = []
    for threshold in _OFFER_THRESHOLDS:
        model.config.offer_threshold = threshold
        predictions = predict(Tracker(model), validation)
        accuracy = score(predictions, validation, resamples=0)["joint_goal_accuracy"]
        logger.info("Offer threshold %g: validation joint goal accuracy %.2f", threshold, accuracy)
        tried.append((accuracy, threshold, predictions))
        if accuracy < max(trial[0] for trial in tried):
            break
    _, model.config.offer_threshold, predictions = max(tried, key=lambda trial: trial[0])
    return predictions


@torch.no_grad()
def finish(model: SchemaModel, recipe: Recipe, validation: Sequence[LabeledDialogue]) -> None:
    if recipe.half_weights:
        for weight in model.parameters():
            weight.copy_(weight.half())
    if recipe.calibrate and isinstance(model, TrackerModel):
        model.config.calibration = None
        if getattr(model.config, "offer_threshold", None) == 0:  # it has one, and it is not set
            predictions = _choose_offer_threshold(model, validation)
        else:
            predictions = predict(Tracker(model), validation)
        model.config.calibration = fit_curve(judged_changes(predictions, validation))
