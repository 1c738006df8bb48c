"""Load a model with torch, and run it for a processor, which deals only in NumPy arrays."""

import os
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import torch
from transformers import PretrainedConfig

from hf_dst.core.errors import DSTError, first_line
from hf_dst.models.base import SchemaModel
from hf_dst.models.storage import hub_options
from hf_dst.models.tokens import Arrays
from hf_dst.registry.methods import get_method, registered_methods


@cache
def _allow_forks() -> None:
    """Give forked processes one thread, as torch's `DataLoader` does.

    They inherit OpenMP's pool without its threads, and would wait for those for ever.
    """
    if hasattr(os, "register_at_fork"):  # Windows has no fork
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def model_type(name: str, **options: Any) -> str:
    """Return the name of the method of the model in a folder or a Hub repository."""
    remedy = "pass a folder that `hf-dst train` wrote, or a tracker's Hub id"
    try:
        kind = PretrainedConfig.get_config_dict(name, **hub_options(options))[0].get("model_type")
    except (OSError, ValueError) as error:
        cause = "cannot be loaded" if Path(name).exists() else "is no folder, and fails as a Hub id"
        raise DSTError(f"{name}: {cause} ({first_line(error)}); {remedy}") from error
    if kind not in registered_methods():
        raise DSTError(f"{name}: is not a model of hf-dst; {remedy}")
    return kind


def load_model(name: str, device: str | None, **options: Any) -> SchemaModel:
    """Load a folder or a Hub id onto a device, by default a GPU if there is one."""
    _allow_forks()
    model = get_method(model_type(name, **options)).model_class.from_pretrained(name, **options)
    try:
        return model.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    except (RuntimeError, AssertionError) as error:  # torch asserts when built without CUDA
        raise DSTError(f"device {device!r} cannot be used ({first_line(error)}); try cpu") from None


class TorchBackend:
    """Runs a torch model's methods by name, against a schema that it encodes once."""

    takes_batches = True

    def __init__(self, model: SchemaModel, schema_inputs: Arrays) -> None:
        _allow_forks()
        self.model = model.eval()
        with torch.inference_mode():
            self._schema = model.encode_schema(**model.tensors(schema_inputs))

    def can_run(self, method: str) -> bool:
        return hasattr(self.model, method)

    @torch.inference_mode()
    def run(self, method: str, inputs: Arrays) -> Arrays:
        _allow_forks()  # an unpickled backend has not run `__init__` in this process
        given = {
            name: tensor.to(self.model.dtype) if tensor.is_floating_point() else tensor
            for name, tensor in self.model.tensors(inputs).items()
        }
        outputs = getattr(self.model, method)(self._schema, **given)
        return {
            name: (tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy()
            for name, tensor in outputs.items()
        }

    @cached_property
    def fingerprint(self) -> str:
        return self.model.weights_digest()
