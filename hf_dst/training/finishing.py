"""What a recipe may ask for once the best weights are chosen."""

from collections.abc import Sequence

import torch

from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.models.base import SchemaModel, TrackerModel
from hf_dst.scoring.calibration import fit_curve, judged_changes
from hf_dst.tracking.evaluation import predict
from hf_dst.tracking.tracker import Tracker
from hf_dst.training.recipe import Recipe


@torch.no_grad()
def finish(model: SchemaModel, recipe: Recipe, validation: Sequence[LabeledDialogue]) -> None:
    if recipe.half_weights:
        for weight in model.parameters():
            weight.copy_(weight.half())
    if recipe.calibrate and isinstance(model, TrackerModel):
        model.config.calibration = None
        predictions = predict(Tracker(model), validation)
        model.config.calibration = fit_curve(judged_changes(predictions, validation))
