"""The folder that the `onnx` backends load."""

import copy
from importlib.util import find_spec
from pathlib import Path

import torch

from hf_dst.core.dialogue import Turn
from hf_dst.core.errors import DSTError
from hf_dst.core.files import staged, write_json, writing
from hf_dst.core.schema import SCHEMA_FILE
from hf_dst.export.graphs import write_graph, write_int8
from hf_dst.models.base import SchemaModel, Tensors, digest
from hf_dst.models.processing import Memory, Step
from hf_dst.models.streaming.modeling import StreamingModel
from hf_dst.tracking.exported import (
    FORMAT_VERSION,
    INSTALL,
    MANIFEST_FILE,
    SCHEMA_GRAPH,
    STEP_GRAPHS,
    TOKENIZER_FILE,
)

# In these examples no axis that varies has size 1, which the exporter would take for fixed.
_SCHEMA = {"domains": {"d": {"slots": {name: {"values": ["a b c d", "e"]} for name in "abcdefg"}}}}
PIECE_AXES = {0: "pieces", 1: "longest"}
_AXES = {
    **dict.fromkeys(("input_ids", "token_type_ids", "attention_mask"), PIECE_AXES),
    **{"places": {1: "tokens"}, "segments": {1: "tokens"}, "matches": {1: "tokens", 2: "slots"}},
    **{"modulated": {1: "slots"}, "held": {1: "slots"}, "memory": {1: "slots"}},
    **{"cues": {1: "tokens", 2: "slots"}, "ages": {2: "slots"}, "queries": {0: "slots"}},
    "part_ids": {0: "slots", 2: "part_tokens"},
    "choice_ids": {0: "slots", 1: "choices", 2: "choice_tokens"},
    **{"relations": {0: "slots", 1: "slots"}, "other_domain": {0: "slots", 1: "slots"}},
    **{"relation_biases": {1: "slots", 2: "slots"}, "copy_biases": {0: "slots", 1: "sources"}},
    **{"choices": {0: "slots", 2: "choices"}, "choice_biases": {0: "slots", 1: "choices"}},
}


def _write_graphs(model: StreamingModel, folder: Path) -> None:
    processor = model.processor(_SCHEMA)
    described = model.tensors(processor.schema_inputs())
    write_graph(model, lambda i: model.describe_slots(**i), described, _AXES, folder / SCHEMA_GRAPH)
    with torch.no_grad():
        schema = model.describe_slots(**described)
    step = Step(
        Memory(arrays=processor.initial_arrays()), Turn("a", "b " * model.config.max_tokens)
    )
    inputs = model.tensors(processor.inputs([step], [processor.exchange(step.turn)]))

    def run(given: Tensors) -> Tensors:
        return model.step(given, **{name: given[name] for name in inputs}, output_attentions=False)

    write_graph(model, run, schema | inputs, _AXES, folder / STEP_GRAPHS["onnx"])
    write_int8(folder / STEP_GRAPHS["onnx"], folder / STEP_GRAPHS["onnx-int8"])


def export_onnx(model: SchemaModel, out: Path) -> None:
    """Each graph advances one conversation, and takes the encoded schema as inputs."""
    if not isinstance(model, StreamingModel):
        kind = model.config.model_type
        raise DSTError(f"a {kind} model has no ONNX export; export a streaming one, or use torch")
    if model.normalizer is not None:
        raise DSTError("a value normaliser has no ONNX export; train this model without one")
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise DSTError(f"exporting needs onnx, onnxruntime and onnxscript; {INSTALL}")
    is_taken = out.is_file() or any((out / name).exists() for name in (SCHEMA_FILE, TOKENIZER_FILE))
    if is_taken and not (out / MANIFEST_FILE).exists():
        raise DSTError(f"{out}: holds files that are not an export; choose another --out")
    assert model.schema is not None
    config = model.config.to_dict()
    config.pop("_name_or_path", None)
    manifest = {"weights_sha256": digest(model.state_dict()), "config": config}
    with staged(out, last=MANIFEST_FILE) as scratch, writing(out):
        _write_graphs(copy.deepcopy(model).cpu().float().eval(), scratch)
        model.tokenizer.backend_tokenizer.save(str(scratch / TOKENIZER_FILE))
        write_json(scratch / SCHEMA_FILE, model.schema.to_dict())
        write_json(scratch / MANIFEST_FILE, {"format_version": FORMAT_VERSION, **manifest})
