"""The last stages of a run, once validation has chosen the best of the trained weights.

The weights may be rounded and calibrated. A fine-tuned model then competes with the model that it
started from, and if it wins it also learns the dialogues that were set aside for validation.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list

from hf_dst.core.prediction import Prediction
from hf_dst.models.base import SchemaModel, TrackerModel
from hf_dst.scoring.calibration import fit_curve, judged_changes
from hf_dst.sources.base import Sample
from hf_dst.training.comparison import compare
from hf_dst.training.loop import TIME_LIMIT, Loop
from hf_dst.training.pseudo_labels import with_pseudo_labels
from hf_dst.training.starting import starting_model
from hf_dst.training.validation import predict_samples, score_samples

logger = logging.getLogger(__name__)

_ACCURACY = "joint_goal_accuracy"


@torch.no_grad()
def _round_to_half(model: SchemaModel) -> None:
    """Round the weights that the checkpoint stores, so that its file can hold them as fp16."""
    borrowed = model.borrowed_weights()
    for name, weight in model.state_dict().items():
        if name not in borrowed:
            weight.copy_(weight.half())


def _interpolate(loop: Loop, start: SchemaModel, share: float) -> None:
    """Keep only a share of each weight's change, as WiSE-FT does (Wortsman et al., 2022)."""
    first = start.to(loop.accelerator.device).state_dict()
    loop.load_weights({name: first[name].lerp(one, share) for name, one in loop.weights.items()})


def _choose_threshold(
    model: TrackerModel, name: str, thresholds: Sequence[float], validation: Sequence[Sample]
) -> list[Prediction]:
    """Try thresholds until joint goal accuracy falls. Returns the best one's predictions.

    Slot F1 breaks ties.
    """
    tried = []
    for threshold in thresholds:
        setattr(model.config, name, threshold)
        predictions = predict_samples(model, validation)
        scores = score_samples(predictions, validation)
        accuracy = scores[_ACCURACY]
        logger.info("%s %g: validation joint goal accuracy %.2f", name, threshold, accuracy)
        tried.append((accuracy, scores["slot_f1"], threshold, predictions))
        if accuracy < max(trial[0] for trial in tried):
            break
    *_, threshold, predictions = max(tried, key=lambda trial: trial[:2])
    setattr(model.config, name, threshold)
    return predictions


def _calibrate(model: TrackerModel, validation: Sequence[Sample]) -> None:
    """Choose the method's threshold, and fit confidences to how often changes are right."""
    model.config.calibration = None
    if choice := model.thresholds_to_try():
        predictions = _choose_threshold(model, *choice, validation)
    else:
        predictions = predict_samples(model, validation)
    dialogues = [labeled for _, labeled in validation]
    model.config.calibration = fit_curve(judged_changes(predictions, dialogues))


def _agreed(accelerator: Accelerator, decision: Any) -> Any:
    """The main process's decision. Processes that decided apart could wait for each other."""
    return broadcast_object_list([decision])[0] if accelerator.num_processes > 1 else decision


def _learn_validation(loop: Loop, model: TrackerModel, accuracy: float) -> int:
    """Train on the dialogues that were set aside, mixed with as many of the others.

    Returns the number of steps, or 0 if they lowered the `accuracy` there and were undone.
    """
    data, samples = loop.data, loop.data.validation_samples
    chosen = {name: weight.detach().clone() for name, weight in loop.weights.items()}
    aside = data.validation
    if loop.recipe.pseudo_labels:
        aside = with_pseudo_labels(model, data.schema, aside)
    mixed = [*aside, *data.train[: len(aside)]]
    steps = loop.train_further(replace(data, train=mixed, sources=()), loop.recipe.final_epochs)
    if loop.recipe.half_weights:
        _round_to_half(loop.model)
    reached = score_samples(predict_samples(loop.model, samples), samples)[_ACCURACY]
    if _agreed(loop.accelerator, reached >= accuracy):
        return steps
    loop.load_weights(chosen)
    return 0


def _best(loop: Loop, scores: dict[str, Any]) -> dict[str, Any]:
    """The best validation, with the scores of the weights that are saved in its place."""
    return {**(loop.progress.best or {}), **{name: scores[name] for name in (_ACCURACY, "slot_f1")}}


def finish(loop: Loop, stopped: str) -> tuple[SchemaModel, dict[str, Any]]:
    """Return the model to save, and the facts that these stages add to its training summary."""
    model, data, recipe, accelerator = loop.model, loop.data, loop.recipe, loop.accelerator
    samples = data.validation_samples
    is_tuned = bool(recipe.checkpoint and data.is_own)
    if interpolated := is_tuned and not data.train and recipe.generated_trust < 1:
        _interpolate(loop, starting_model(recipe, data), recipe.generated_trust)
    if recipe.half_weights:
        _round_to_half(model)
    if not isinstance(model, TrackerModel):
        return model, {}
    if recipe.calibrate:
        _calibrate(model, samples)
    if not is_tuned:
        return model, {}

    start = starting_model(recipe, data).to(accelerator.device)
    before = predict_samples(start, [(data.given_schema or s, one) for s, one in samples])
    after = predict_samples(model, samples)
    comparison = _agreed(accelerator, compare(before, after, samples, data.validation_kind))
    if recipe.needs_real_validation and data.validation_kind == "generated":
        comparison["kept_start"] = True
    if comparison["kept_start"]:
        best = _best(loop, comparison["before"]) | {"step": 0}
        return start, {"best": best, "comparison": comparison}
    if interpolated:
        return model, {"best": _best(loop, comparison["after"]), "comparison": comparison}
    steps = 0
    if recipe.final_epochs and data.validation_kind == "set aside" and stopped != TIME_LIMIT:
        steps = _learn_validation(loop, model, comparison["after"][_ACCURACY])
    return model, {"comparison": comparison, **({"final_steps": steps} if steps else {})}
