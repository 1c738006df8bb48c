"""Collate the general model's questions about one or more exchanges into its input arrays.

The lowest layers read each text on its own, so a text that several questions share is encoded once.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hf_dst.models.general.questions import Ids, Question
from hf_dst.models.general.window import Window
from hf_dst.models.tokens import Array, Arrays

_SHORTEST_LINE = 48

Reading = tuple[Window, Sequence[Question]]
Text = tuple[Ids, int, int]  # the tokens, the first one's position, and their token type


def padded(arrays: Sequence[Array], fill: int = 0) -> Array:
    """Stack arrays of different lengths, padding their first axis with `fill`."""
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    result = np.full(shape, fill, dtype=arrays[0].dtype)
    for row, array in zip(result, arrays, strict=True):
        row[: len(array)] = array
    return result


def _window_text(window: Window, question_tokens: int) -> Text:
    return tuple(window.ids[1:].tolist()), question_tokens, 1


def question_text(question: Question) -> Text:
    return question.ids, 0, 0


def option_text(ids: Ids) -> Text:
    return ids, 1, 0


def texts_of(readings: Sequence[Reading], question_tokens: int) -> list[Text]:
    """The windows, the questions and their options."""
    asked = [question for _, questions in readings for question in questions]
    return [
        *(_window_text(window, question_tokens) for window, _ in readings),
        *map(question_text, asked),
        *(option_text(ids) for question in asked for ids in question.option_ids),
    ]


def into_lines(texts: Iterable[Text]) -> tuple[Arrays, dict[Text, Array]]:
    """Pack texts into lines of one length. Also returns each text's flat token positions."""
    ordered = sorted(dict.fromkeys(texts), key=lambda text: -len(text[0]))
    lengths = [len(text[0]) for text in ordered]
    width = max(_SHORTEST_LINE, lengths[0])
    if sum(lengths) < 2 * width:  # one line has no padding, and is still short enough to attend to
        width = sum(lengths)
    used: list[int] = []
    positions = {}
    for text, size in zip(ordered, lengths, strict=True):
        line = next((line for line, count in enumerate(used) if count + size <= width), len(used))
        used += [0] * (line == len(used))
        positions[text] = line * width + used[line] + np.arange(size)
        used[line] += size
    table = np.zeros((4, len(used) * width), dtype=np.int64)
    for number, ((ids, start, kind), position) in enumerate(positions.items(), 1):
        table[0, position], table[1, position] = ids, start + np.arange(len(ids))
        table[2, position], table[3, position] = kind, number
    names = ("input_ids", "position_ids", "token_type_ids", "text_numbers")
    return dict(zip(names, table.reshape(4, -1, width), strict=True)), positions


def row_inputs(
    readings: Sequence[Reading], question_tokens: int, positions: Mapping[Text, Array], tokens: int
) -> Arrays:
    """A row for each question, made of the `positions` of its texts among so many `tokens`."""
    windows = [positions[_window_text(window, question_tokens)] for window, _ in readings]
    asked = [(number, one) for number, (_, questions) in enumerate(readings) for one in questions]
    options = list(dict.fromkeys(ids for _, one in asked for ids in one.option_ids))
    pooled = {ids: tokens + index for index, ids in enumerate(options)}
    rows = []
    for number, question in asked:
        own = positions[question_text(question)]
        choices = np.array([pooled[ids] for ids in question.option_ids], dtype=np.int64)
        rows.append(np.concatenate([own[:1], windows[number], own[1:], choices]))
    return {
        "option_tokens": padded(
            [positions[option_text(ids)] for ids in options] or [np.zeros(1, np.int64)], -1
        ),
        "rows": padded(rows, -1),
        "features": padded([question.features for _, question in asked]),
        "windows": np.array([number for number, _ in asked]),
    }


def batch_inputs(readings: Sequence[Reading], question_tokens: int) -> Arrays:
    """The arguments with which the model's `screen` also runs the lowest layers on every text."""
    inputs, positions = into_lines(texts_of(readings, question_tokens))
    return inputs | row_inputs(readings, question_tokens, positions, inputs["input_ids"].size)
