"""Load a public pretrained encoder, and adapt it with LoRA.

With these a checkpoint can store only the weights that training changed, and name the encoder
that has the rest.
"""

from pathlib import Path
from typing import Any

from torch import Tensor, nn
from transformers import AutoModel, PreTrainedModel
from transformers.utils import cached_file, logging

from hf_dst.core.errors import DSTError, first_line
from hf_dst.models.encoder import layers

_LORA, _WRAPPED = ".lora_", ".base_layer"  # in the names that PEFT gives to weights


def add_lora(encoder: PreTrainedModel, rank: int, frozen_layers: int) -> None:
    """Give each linear map above the frozen layers a low-rank update (Hu et al., 2022)."""
    from peft import LoraConfig, inject_adapter_in_model

    trained = {part for layer in layers(encoder)[frozen_layers:] for part in layer.modules()}
    names = [
        name
        for name, part in encoder.named_modules()
        if isinstance(part, nn.Linear) and part in trained
    ]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=names), encoder)


def is_lora(name: str) -> bool:
    """Whether the weight with this name belongs to a low-rank update."""
    return _LORA in name


def fill_encoder(
    encoder: PreTrainedModel, weights: dict[str, Tensor], names: list[str] | None = None
) -> None:
    """Copy an encoder's weights, or those in `names`, from one that may have more layers."""
    names = list(encoder.state_dict()) if names is None else names
    given = {name: weights[name.replace(_WRAPPED, "")] for name in names if not is_lora(name)}
    encoder.load_state_dict(given, strict=False)


def pinned_encoder(encoder: Any) -> dict[str, str | None]:
    """Name an encoder for good: a folder by its whole path, or a Hub id with its present commit."""
    if Path(encoder).is_dir():
        return {"name": str(Path(encoder).resolve()), "revision": None}
    snapshot = Path(cached_file(encoder, "config.json")).parent  # the cache names it by its commit
    return {"name": str(encoder), "revision": snapshot.name}


def encoder_copies(base_encoder: dict[str, Any]) -> list[str]:
    """The paths of a model's modules whose untrained weights are those of its public encoder."""
    return base_encoder.get("copies", ["encoder"])


def public_encoder(name: Any, remedy: str, **options: Any) -> PreTrainedModel:
    """Load an encoder from the Hub or a folder. `remedy` is the advice to give if that fails.

    `options` are those of a download, such as `revision` and `local_files_only`.
    """
    # `AutoModel` first looks for an adapter, and only these options reach that search.
    options["adapter_kwargs"] = dict(options)
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # or transformers lists every head that it leaves out
    try:
        return AutoModel.from_pretrained(name, use_safetensors=True, dtype="float32", **options)
    except (OSError, ValueError) as error:
        raise DSTError(
            f"{name}: cannot load this encoder ({first_line(error)}); {remedy}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
