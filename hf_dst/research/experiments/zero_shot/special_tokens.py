"""Test the premise of modulation: that slots of a new domain attend to the special tokens."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import mean

import numpy as np

from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.prediction import AttendedPrediction
from hf_dst.core.state import domain_of
from hf_dst.tracking.tracker import Tracker

EVEN = "even attention"
GROUPS = {  # by whether the slot's domain is held out, and whether the turn is about it
    (False, True): "seen, own turns",
    (False, False): "seen, other turns",
    (True, True): "unseen, own turns",
    (True, False): "unseen, other turns",
}


def special_shares(
    tracker: Tracker, special: Collection[str], held_out: str, dialogues: Sequence[LabeledDialogue]
) -> dict[str, float]:
    """The mean percentage of unmodulated attention on the `special` tokens, by group of slots.

    The labels say which domains a turn is about. They sort the results, and the model has none.
    """
    shares = defaultdict(list)
    for labeled in dialogues:
        chat = tracker.start()
        for turn, label in zip(labeled.dialogue.turns, labeled.labels, strict=True):
            result = chat.step(turn.user, turn.system, domains=[], output_attentions=True)
            if not isinstance(result, AttendedPrediction):  # its method has no attention to show
                return {}
            is_special = [token in special for token in result.attentions.tokens]
            shares[EVEN].append(mean(is_special))
            for slot, weights in result.attentions.weights.items():
                group = GROUPS[domain_of(slot) == held_out, domain_of(slot) in label.domains]
                shares[group].append(float(np.dot(weights, is_special)))
    return {group: 100 * mean(values) for group, values in shares.items()}
