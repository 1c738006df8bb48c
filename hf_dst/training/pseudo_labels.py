"""Let a model label what a user's labels leave out, before it is fine-tuned on them.

Users label states. Read as complete, those labels say that nothing is ever offered or asked about,
and a model that learns so can no longer follow "How about Sino?" with "That will do". So its own
intents, requests and offers are added, wherever they agree with the states.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hf_dst.core.dialogue import NO_INTENT, LabeledDialogue, Support, TurnLabel
from hf_dst.core.prediction import Prediction
from hf_dst.core.schema import Schema
from hf_dst.core.state import domain_of
from hf_dst.models.base import TrackerModel
from hf_dst.models.processing import Memory
from hf_dst.tracking.tracker import BATCH_SIZE, Tracker


def _intent(label: TurnLabel, memory: Memory, schema: Schema) -> str | None:
    """The model's intent, or where the turn changes another domain, that domain's only intent."""
    intent = NO_INTENT if memory.off_topic else memory.intent
    changed = {domain_of(span.slot) for span in label.spans}
    possible = [one.key for one in schema.intents if one.domain in changed]
    if not changed or intent in possible:
        return intent
    return possible[0] if len(possible) == 1 else None


def _offers(labeled: LabeledDialogue, turn: int, memory: Memory) -> Iterator[Support]:
    """The values that a turn names without choosing: the model's, and those that are taken up."""
    named = [
        Support(key, item.value, "exact", item.evidence)
        for key, items in memory.mentions.items()
        for item in items
    ]
    spans = [span for label in labeled.labels[turn:] for span in label.spans if span.evidence]
    taken = [span for span in spans if span.evidence and span.evidence.turn == turn]
    about = labeled.labels[turn].domains
    # A value that another domain takes over later was not offered to it.
    yield from (
        span
        for span in taken
        if span.evidence and span.evidence.speaker == "system" and domain_of(span.slot) in about
    )
    labelled = {span.slot for span in taken}
    for offer in named:
        if offer.evidence and offer.evidence.turn == turn and offer.slot not in labelled:
            yield offer


def completed_labels(
    labeled: LabeledDialogue, tracked: Sequence[tuple[Prediction, Memory]], schema: Schema
) -> Iterator[TurnLabel]:
    """Each turn's label, with what it lacks taken from a model's prediction and memory."""
    for turn, (label, (prediction, memory)) in enumerate(zip(labeled.labels, tracked, strict=True)):
        if label.intent is None:
            label = replace(label, intent=_intent(label, memory, schema))
        if label.requested is None:
            label = replace(label, requested=tuple(prediction.requested or ()))
        if not label.marks_offers:
            label = replace(label, offers=tuple(_offers(labeled, turn, memory)), marks_offers=True)
        yield label


def with_pseudo_labels(
    model: TrackerModel, schema: Schema, dialogues: Sequence[LabeledDialogue]
) -> list[LabeledDialogue]:
    """The dialogues with the model's labels wherever they have none. No state is changed."""
    engine = Tracker(model, schema)._engine
    if not engine.processor.reads_intents:
        return list(dialogues)
    tracked = engine.replay_with_memories(((one.dialogue, None) for one in dialogues), BATCH_SIZE)
    return [
        replace(labeled, labels=tuple(completed_labels(labeled, turns, schema)))
        for labeled, turns in zip(dialogues, tracked, strict=True)
    ]
