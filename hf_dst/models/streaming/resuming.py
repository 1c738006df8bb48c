"""Stand in for the arrays of a saved conversation, when other weights or slots made them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from hf_dst.core.dialogue import Turn
from hf_dst.core.prediction import Speaker
from hf_dst.core.schema import as_words
from hf_dst.core.state import domain_of
from hf_dst.models.processing import Memory
from hf_dst.models.streaming.codes import NEVER, OLD
from hf_dst.models.tokens import Array

_RETOLD_CHARACTERS = 400  # of each utterance, which keeps it within any schema's limit of length


def retold(memory: Memory) -> Iterator[Turn]:
    """Yield a short version of each turn that gave evidence or an offer, oldest first.

    A saved conversation has only those words of its turns. Each comes after its domain's name.
    """
    said: dict[tuple[int, Speaker], list[str]] = defaultdict(list)
    for key, at in (*memory.evidence.items(), *memory.offers.items()):
        said[at.turn, at.speaker] += as_words(domain_of(key)), at.text

    def words(turn: int, speaker: Speaker) -> str:
        return " ".join(dict.fromkeys(said[turn, speaker]))[:_RETOLD_CHARACTERS]

    for turn in sorted({turn for turn, _ in said}):
        yield Turn(words(turn, "system"), words(turn, "user"))


def ages(memory: Memory, keys: Sequence[str]) -> Array:
    """Return how many turns ago each slot got its value, and then its offer.

    A value with no evidence counts as new, like one that the application has just set.
    """
    found = np.full((2, len(keys)), NEVER)
    found[0, [key in memory.state for key in keys]] = 0
    for row, spans in enumerate((memory.evidence, memory.offers)):
        for column, key in enumerate(keys):
            if key in spans:
                found[row, column] = min(memory.turns - 1 - spans[key].turn, OLD)
    return found
