"""Turn a function of tensors into an ONNX file, and that into one with 8-bit weights."""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from hf_dst.models.base import Tensors

OPSET = 20


class _Call(nn.Module):
    def __init__(self, owner: nn.Module, function: Callable[[Tensors], Tensors]) -> None:
        super().__init__()
        self.owner, self.function = owner, function

    def forward(self, inputs: Tensors) -> tuple[Tensor, ...]:
        return tuple(self.function(inputs).values())


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantiser give advice that is not for our users."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)


def write_graph(
    owner: nn.Module,
    function: Callable[[Tensors], Tensors],
    example: Tensors,
    axes: Mapping[str, Mapping[int, str]],
    path: Path,
) -> None:
    """`owner` has the function's weights. `axes` names the axes of each input that may vary."""
    with _quietly(), torch.no_grad():
        program = torch.onnx.export(
            _Call(owner, function).eval(),
            kwargs={"inputs": example},
            input_names=list(example),
            output_names=list(function(example)),
            dynamic_shapes={"inputs": {name: dict(axes.get(name, {})) for name in example}},
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
        assert program is not None
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # stack traces, with this machine's paths
        program.save(path, external_data=False)


def write_int8(source: Path, path: Path) -> None:
    """Weights use 7 of their 8 bits, or sums would overflow on processors without VNNI."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    graph = onnx.load(source)
    del graph.graph.value_info[:]  # the quantiser infers shapes itself
    with _quietly():
        quantize_dynamic(graph, path, ["MatMul"], per_channel=True, reduce_range=True)
