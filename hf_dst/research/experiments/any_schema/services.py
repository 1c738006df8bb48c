"""Scores on the services of SGD's validation split that its training split lacks."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from hf_dst.core.dialogue import NO_INTENT, LabeledDialogue
from hf_dst.core.prediction import Prediction
from hf_dst.core.schema import Schema
from hf_dst.core.state import domain_of
from hf_dst.corpora.sgd import Frames, Split, read_sgd, split_files
from hf_dst.data.labeled import checksum
from hf_dst.formats.schemas import load_schema
from hf_dst.models.base import SchemaModel
from hf_dst.research.experiments.any_schema.shares import share
from hf_dst.scoring.frames import score_frames
from hf_dst.training.splits import fixed_sample
from hf_dst.training.validation import predict_samples


def score_intents(
    tracked: Mapping[str, tuple[Schema, list[Prediction]]],
    frames: Mapping[str, Sequence[Frames]],
    services: Collection[str],
) -> dict[str, Any]:
    """By frame, as SGD scores them.

    A tracker gives one intent a turn. A frame of another service gets the last intent that the
    tracker gave for that service, or none if the turn has none.
    """
    intents, requests, nothing = [], [], 0
    for name, (schema, predictions) in tracked.items():
        latest: dict[str, str] = {}
        right = total = found = listed = 0
        for prediction, labelled in zip(predictions, frames[name], strict=True):
            if intent := prediction.intent and schema.find_intent(prediction.intent):
                latest[intent.domain] = intent.key
            for frame in (frame for frame in labelled if frame.service in services):
                told = latest.get(frame.service, NO_INTENT) if intent else NO_INTENT
                right, total = right + (told == frame.intent), total + 1
                nothing += frame.intent == NO_INTENT
                asked = {k for k in prediction.requested or () if domain_of(k) == frame.service}
                found += 2 * len(asked.intersection(frame.requested or ()))
                listed += len(asked) + len(frame.requested or ())
        intents.append((right, total))
        requests.append((found, listed))
    return {
        "intent_accuracy": share(intents, 100 * nothing / sum(total for _, total in intents)),
        "requested_f1": share(requests, 0.0),
    }


def validation_services(
    root: Path, size: int | None, *, unseen: bool
) -> tuple[Split, list[str], list[LabeledDialogue]]:
    """SGD's validation split, its unseen services, and the dialogues with or without those."""
    dev = read_sgd(root, "dev")
    seen = load_schema(list(split_files(root, "train")[0])).domains
    new = {name for names in dev.services.values() for name in names}.difference(seen)
    dialogues = [one for one in dev.dialogues if new.isdisjoint(dev.services[one.id]) != unseen]
    return dev, sorted(new), list(fixed_sample(dialogues, size))


def measure_services(model: SchemaModel, root: Path, size: int | None = None) -> dict[str, Any]:
    """Each dialogue is tracked under the schema of its services, as SGD's task has it.

    With a `size`, only so many dialogues are tracked, and they are the same for every model.
    """
    dev, unseen, dialogues = validation_services(root, size, unseen=True)
    samples = [(schema, one) for schema, group in dev.parts(dialogues) for one in group]
    predictions = predict_samples(model, samples)
    figures = {
        "data_checksum": checksum(dialogues),
        "unseen_services": unseen,
        "scores": score_frames(predictions, dialogues, dev.schema, unseen),
        "exact_match": score_frames(predictions, dialogues, dev.schema, unseen, "strict"),
    }
    if not model.processor_class.reads_intents:
        return figures
    by_dialogue = defaultdict(list)
    for prediction in predictions:
        by_dialogue[prediction.id].append(prediction)
    tracked = {one.id: (schema, by_dialogue[one.id]) for schema, one in samples}
    return figures | score_intents(tracked, dev.frames, unseen)
