"""Describe the general model as ONNX graphs `encode`, `screen` and `read`, sharing no weights."""

from typing import TYPE_CHECKING

import torch

from hf_dst.core.dialogue import Turn
from hf_dst.models.general.batching import batch_inputs
from hf_dst.models.graphs import EXAMPLE_SCHEMA, Graph
from hf_dst.models.processing import Memory

if TYPE_CHECKING:
    from hf_dst.models.general.modeling import GeneralModel

_TEXTS = ("input_ids", "position_ids", "token_type_ids", "text_numbers")
_AXES = {
    **{name: {0: "lines", 1: "width"} for name in _TEXTS},
    **{
        name: {0: "questions", 1: "positions"} for name in ("rows", "features", "hidden", "visible")
    },
    "option_tokens": {0: "options", 1: "option_width"},
    "frozen_states": {0: "tokens"},
    "windows": {0: "questions"},
}


def graphs(model: "GeneralModel") -> dict[str, Graph]:
    """Return the graphs, with the questions about one small domain as their example inputs."""
    processor = model.processor(EXAMPLE_SCHEMA)
    memory = Memory(state={"d-a": "a b c", "d-b": "e"})
    builder = processor.question_builder(next(processor.windows(memory, Turn("a", "b c"))), memory)
    slots = processor.catalog.domains["d"]
    questions = [builder.about_slot(slot, slots, in_focus=True) for slot in slots]
    inputs = model.tensors(batch_inputs([(builder.window, questions)], processor.question_tokens))
    texts = {name: inputs.pop(name) for name in _TEXTS}
    with torch.no_grad():
        inputs |= model.encode({}, **texts)
        screened = {"hidden": model.screen({}, **inputs)["hidden"], "visible": inputs["rows"] >= 0}
    return {
        "encode": Graph(lambda given: model.encode({}, **given), texts, _AXES),
        "screen": Graph(lambda given: model.screen({}, **given), inputs, _AXES),
        "read": Graph(lambda given: model.read({}, **given), screened, _AXES),
    }
