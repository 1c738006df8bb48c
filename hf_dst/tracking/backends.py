"""Run a model with torch, behind the arrays-only interface that processors use."""

from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from transformers import PretrainedConfig

from hf_dst.core.errors import DSTError, first_line
from hf_dst.models.base import HUB_OPTIONS, MODELS, SchemaModel, digest
from hf_dst.models.tokens import Arrays


def model_type(name: str, **options: Any) -> str:
    """The method of a folder or Hub id."""
    remedy = "pass a folder that `hf-dst train` wrote, or a tracker's Hub id"
    hub = {option: options[option] for option in HUB_OPTIONS if option in options}
    try:
        kind = PretrainedConfig.get_config_dict(name, **hub)[0].get("model_type")
    except (OSError, ValueError) as error:
        cause = "cannot be loaded" if Path(name).exists() else "is no folder, and fails as a Hub id"
        raise DSTError(f"{name}: {cause} ({first_line(error)}); {remedy}") from error
    if kind not in MODELS:
        raise DSTError(f"{name}: is not a model of hf-dst; {remedy}")
    return kind


def load_model(name: str, device: str | None, **options: Any) -> SchemaModel:
    model = MODELS[model_type(name, **options)].from_pretrained(name, **options)
    try:
        return model.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    except (RuntimeError, AssertionError) as error:  # torch asserts when built without CUDA
        raise DSTError(f"device {device!r} cannot be used ({first_line(error)}); try cpu") from None


class TorchBackend:
    takes_batches = True

    def __init__(self, model: SchemaModel, schema_inputs: Arrays) -> None:
        self.model = model.eval()
        with torch.inference_mode():
            self._schema = model.encode_schema(**model.tensors(schema_inputs))

    @torch.inference_mode()
    def run(self, method: str, inputs: Arrays) -> Arrays:
        outputs = getattr(self.model, method)(self._schema, **self.model.tensors(inputs))
        return {
            name: (tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy()
            for name, tensor in outputs.items()
        }

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.model.state_dict())
