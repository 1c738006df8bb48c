"""Run a step's texts through the lowest layers, and keep the states of those that the schema fixes.

Questions and listed values come again at every turn, and those layers read them without the turn.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hf_dst.models.general.batching import (
    Reading,
    Text,
    batch_inputs,
    into_lines,
    option_text,
    question_text,
    row_inputs,
    texts_of,
)
from hf_dst.models.general.layout import Feature
from hf_dst.models.general.questions import Question
from hf_dst.models.processing import Backend
from hf_dst.models.tokens import Array, Arrays

_KEPT_SETS = 16


def _fixed_texts(questions: Sequence[Question]) -> tuple[Text, ...]:
    """The questions, and the listed values among their options."""
    listed = (
        option_text(ids)
        for question in questions
        for option, ids in zip(question.options, question.option_ids, strict=True)
        if Feature.LISTED in option.features
    )
    return (*map(question_text, questions), *listed)


def _encode(backend: Backend, texts: tuple[Text, ...]) -> tuple[Array, dict[Text, Array]]:
    """The states of the texts' tokens, and each text's positions among them."""
    inputs, positions = into_lines(texts)
    return backend.run("encode", inputs)["frozen_states"], positions


class TextEncoder:
    """Prepares the arguments of the model's `screen` at inference.

    A window's fixed texts are encoded and kept as one set. Were they kept one by one, rounding
    would make a result depend on what the tracker had been asked before.
    """

    def __init__(self, question_tokens: int) -> None:
        self._question_tokens = question_tokens
        self._kept = lru_cache(_KEPT_SETS)(_encode)

    def screen_inputs(self, backend: Backend, readings: Sequence[Reading]) -> Arrays:
        if not backend.can_run("encode"):  # in an export of version 2, `screen` does that too
            return batch_inputs(readings, self._question_tokens)
        fixed = dict.fromkeys(_fixed_texts(questions) for _, questions in readings)
        known = {text for texts in fixed for text in texts}
        new = tuple(one for one in texts_of(readings, self._question_tokens) if one not in known)
        parts = [*(self._kept(backend, texts) for texts in fixed), _encode(backend, new)]
        positions: dict[Text, Array] = {}
        tokens = 0
        for states, own in parts:
            positions |= {text: tokens + places for text, places in own.items()}
            tokens += len(states)
        rows = row_inputs(readings, self._question_tokens, positions, tokens)
        return rows | {"frozen_states": np.concatenate([states for states, _ in parts])}
