"""All that the page shows, as plain JSON types."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.parsing import numbered
from hf_dst.core.prediction import Change, Prediction
from hf_dst.core.schema import Schema
from hf_dst.report import tables
from hf_dst.scoring.alignment import align, collect
from hf_dst.scoring.calibration import calibration, judged_changes, reliability
from hf_dst.scoring.mistakes import KINDS, Mistake, mistakes
from hf_dst.scoring.protocols import Protocol

_CONFUSIONS = 15


def _segments(text: str, changes: Iterable[Change]) -> list[tuple[str, list[str]]]:
    """The text in pieces, each with the slots that it is evidence for.

    The browser counts characters another way, so it is given no offsets.
    """
    spans = [(c.evidence.start, c.evidence.end, c.slot) for c in changes if c.evidence]
    edges = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
    return [
        (text[left:right], sorted({slot for a, b, slot in spans if a <= left and right <= b}))
        for left, right in pairwise(edges)
    ]


def _dialogue(
    labeled: LabeledDialogue, predictions: Sequence[Prediction], found: list[list[Mistake]]
) -> dict[str, Any]:
    cited: dict[tuple[int, str], list[Change]] = defaultdict(list)
    for change in (change for prediction in predictions for change in prediction.changes):
        if at := change.evidence:
            cited[at.turn, at.speaker].append(change)
    turns = [
        {
            **{who: _segments(said, cited[number, who]) for who, said in vars(turn).items()},
            "changes": [(c.slot, c.value, c.confidence) for c in predictions[number].changes],
            "mistakes": found[number],
        }
        for number, turn in enumerate(labeled.dialogue.turns)
    ]
    return {"id": labeled.id, "turns": turns}


def _totals(found: Sequence[Mistake]) -> dict[str, Any]:
    begun = [mistake for mistake in found if mistake.begins]
    kinds = Counter((mistake.slot, mistake.kind) for mistake in begun)
    turns = Counter(mistake.slot for mistake in found)
    confusions = Counter((mistake.slot, mistake.label, mistake.predicted) for mistake in begun)
    return {
        "by_slot": [
            (slot, [kinds[slot, kind] for kind in KINDS], count)
            for slot, count in turns.most_common()
        ],
        "confusions": [(*key, count) for key, count in confusions.most_common(_CONFUSIONS)],
    }


def content(
    title: str,
    labeled: Sequence[LabeledDialogue],
    predictions: Sequence[Prediction],
    scores: Mapping[str, Any],
    schema: Schema | None,
) -> dict[str, Any]:
    """`scores` are those of the predictions under `schema`."""
    protocol = Protocol(scores["protocol"])
    closed = {slot.key.lower() for slot in schema.slots if slot.closed} if schema else set()
    tracked = defaultdict(list)
    for prediction in predictions:
        tracked[prediction.id].append(prediction)
    dialogues, found = [], []
    for one in (one for one in labeled if one.labels):
        [pairs] = align(collect(numbered(tracked[one.id], "turn")), collect([(one.id, one)]))
        own = mistakes(pairs, protocol, scores["by_slot"], closed)
        dialogues.append(_dialogue(one, tracked[one.id], own))
        found += [mistake for turn in own for mistake in turn]
    judged = judged_changes(predictions, labeled)
    return {
        "title": title,
        "heading": tables.heading(scores),
        "scores": tables.overall_rows(scores),
        "kinds": KINDS,
        "slots": list(scores["by_slot"]),
        **_totals(found),
        "calibration": tables.calibration_line(calibration(judged)),
        "bins": reliability(judged),
        "dialogues": dialogues,
    }
