"""Compare a fine-tuned model with the one that it started from, and say what that shows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hf_dst.core.prediction import Prediction
from hf_dst.scoring.metrics import Counts, percent, resampled
from hf_dst.scoring.score import RESAMPLES
from hf_dst.sources.base import Sample
from hf_dst.training.validation import score_samples

_ACCURACY = "joint_goal_accuracy"
_FEWEST_DIALOGUES = 10  # resampling fewer gives intervals that are far too narrow

_DIALOGUES = {
    "set aside": "dialogues that were set aside",
    "given": "validation dialogues",
    "generated": "generated dialogues",
    "training": "training dialogues",
}


def _right_turns(predictions: Sequence[Prediction], samples: Sequence[Sample]) -> list[int]:
    """For each dialogue, the number of turns whose whole state is right."""
    by_dialogue = defaultdict(list)
    for prediction in predictions:
        by_dialogue[prediction.id].append(prediction)
    scores = (score_samples(by_dialogue[sample[1].id], [sample]) for sample in samples)
    return [round(one[_ACCURACY] * one["turns"] / 100) for one in scores]


def _accuracies(counts: Counts) -> dict[str, float]:
    turns, before, after = counts
    right = {"before": before, "after": after, "gain": after - before}
    return {name: percent(count, turns) for name, count in right.items()}


def compare(
    before: Sequence[Prediction], after: Sequence[Prediction], samples: Sequence[Sample], kind: str
) -> dict[str, Any]:
    """Score two models' predictions on the same dialogues, and choose the model to keep.

    The tuned model must have a higher joint goal accuracy, or the same and a higher slot F1. On
    generated dialogues, which are plentiful and easy to gain on, the gain's whole interval must be
    above zero.

    Args:
        before: The starting model's predictions.
        after: The tuned model's predictions.
        samples: The validation dialogues.
        kind: Where those came from: `set aside`, `given`, `generated` or `training`.

    Returns:
        The `comparison` of a training summary. Its 95% intervals come from resampling whole
        dialogues, the same ones for both models.
    """
    samples = [sample for sample in samples if sample[1].labels]
    scores = {"before": score_samples(before, samples), "after": score_samples(after, samples)}
    turns = [len(labeled.labels) for _, labeled in samples]
    counts = np.array([turns, _right_turns(before, samples), _right_turns(after, samples)], float).T
    intervals = resampled(list(counts), _accuracies, RESAMPLES, seed=0)
    gain, (low, high) = _accuracies(counts.sum(axis=0))["gain"], intervals["gain"]
    is_better = (gain, scores["after"]["slot_f1"] - scores["before"]["slot_f1"]) > (0, 0)
    return {
        "validation": kind,
        "protocol": scores["after"]["protocol"],
        "dialogues": len(samples),
        "turns": sum(turns),
        "baseline": scores["after"]["baseline"][_ACCURACY],
        **{
            name: {
                _ACCURACY: one[_ACCURACY],
                "slot_f1": one["slot_f1"],
                "interval": intervals[name],
            }
            for name, one in scores.items()
        },
        "gain": {"points": gain, "interval": [low, high]},
        "is_clear": len(samples) >= _FEWEST_DIALOGUES and not low <= 0 <= high,
        "kept_start": not (low > 0 if kind == "generated" else is_better),
    }


def _caveats(comparison: Mapping[str, Any]) -> list[str]:
    kind, kept_start = comparison["validation"], comparison["kept_start"]
    lines = []
    if kept_start and comparison["gain"]["interval"][0] > 0:
        lines.append(
            "No real dialogue shows a gain, so the starting weights are kept. A run with "
            "needs_real_validation=false keeps the tuned ones."
        )
    elif kept_start:
        gain = "no clear gain" if comparison["gain"]["points"] > 0 else "no gain"
        lines.append(f"Training brought {gain}, so the starting weights are kept.")
    if kind == "generated":
        lines.append(
            "The simulator wrote these dialogues and the training ones alike, so a gain here is "
            "not a gain on people's text, where the model may be worse. To measure that, label "
            "some real dialogues and pass them as --validation."
        )
    elif kind == "training":
        lines.append("The model trained on these dialogues, so they say nothing about new ones.")
    elif not comparison["is_clear"]:
        lines.append("These are too few dialogues to tell which model is better; label more.")
    return lines


def has_caveats(comparison: Mapping[str, Any]) -> bool:
    """Whether a comparison shows anything but a clear gain on the user's own new dialogues."""
    return bool(_caveats(comparison))


def describe(comparison: Mapping[str, Any]) -> str:
    """The lines that end a fine-tuning run: the scores, and what they do and do not show."""
    gain = comparison["gain"]
    lines = [
        f"Joint goal accuracy ({comparison['protocol']}, with 95% intervals) on "
        f"{comparison['dialogues']:,} {_DIALOGUES[comparison['validation']]}:",
        f"  predict nothing {comparison['baseline']:7.2f}",
    ]
    for name in ("before", "after"):
        accuracy, (low, high) = comparison[name][_ACCURACY], comparison[name]["interval"]
        lines.append(f"  {name + ' tuning':15} {accuracy:7.2f} ({low:.2f} to {high:.2f})")
    low, high = gain["interval"]
    lines.append(f"  {'gain':15} {gain['points']:+7.2f} ({low:+.2f} to {high:+.2f})")
    return "\n".join([*lines, *_caveats(comparison)])
