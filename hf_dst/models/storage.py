"""Load and save a checkpoint's folder: its weights, configuration, tokenizer and schema.

transformers deals with the first two. The functions here wrap its own, and add the other two.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from safetensors import SafetensorError
from torch import Tensor
from transformers import AutoTokenizer
from transformers.utils import cached_file

from hf_dst.core.errors import DSTError, first_line, located
from hf_dst.core.files import read_settings
from hf_dst.core.outputs import staged, write_json, writing
from hf_dst.core.schema import SCHEMA_FILE
from hf_dst.formats.schemas import load_schema
from hf_dst.models.adapters import encoder_copies, fill_encoder, public_encoder

if TYPE_CHECKING:
    from hf_dst.models.base import SchemaModel

CONFIG_FILE, _TOKENIZER_FILE = "config.json", "tokenizer.json"
WEIGHT_FILES = ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json")
CHECKPOINT_FILES = (CONFIG_FILE, SCHEMA_FILE, _TOKENIZER_FILE, "tokenizer_config.json")

_IN_REPOSITORY = ("revision", "subfolder")
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")


def hub_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Pick out the options that each download of a checkpoint needs, even `token=False`."""
    names = (*_HUB_OPTIONS, *_IN_REPOSITORY)
    return {name: options[name] for name in names if options.get(name) is not None}


def digest(tensors: Mapping[str, Tensor]) -> str:
    """The SHA-256 of named tensors."""
    result = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        result.update(name.encode())
        result.update(tensor.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return result.hexdigest()


def load_checkpoint_folder(
    load_weights: Callable[..., Any], name: Any, *args: Any, **options: Any
) -> Any:
    """Add the tokenizer, the schema and any public encoder to what transformers loads."""
    hub = hub_options(options)
    wants_info = options.pop("output_loading_info", False)
    options.update(use_safetensors=True, output_loading_info=True, ignore_mismatched_sizes=True)
    if hub.get("token") is False:  # transformers' search for an adapter takes False for None
        options["adapter_kwargs"] = {**(options.get("adapter_kwargs") or {}), "token": False}
    remedy = "copy or download the whole checkpoint again"
    with located(name):
        try:
            files = {file: Path(cached_file(name, file, **hub)) for file in CHECKPOINT_FILES}
            # Given a Hub id, it would list the repository with the token, even for `token=False`.
            tokenizer = AutoTokenizer.from_pretrained(files[_TOKENIZER_FILE].parent)
            model, info = load_weights(name, *args, **options)
        except (OSError, SafetensorError, json.JSONDecodeError) as error:
            raise DSTError(f"cannot be loaded ({first_line(error)}); {remedy}") from error
        if lost := sorted({*info["missing_keys"], *(key[0] for key in info["mismatched_keys"])}):
            raise DSTError(f"has no fitting weights for {lost[0]} ({len(lost)} in all); {remedy}")
    if base := model.config.base_encoder:
        hub = {option: value for option, value in hub.items() if option not in _IN_REPOSITORY}
        remedy = f"{name} is stored as a difference from it, so go online to download it once"
        public = public_encoder(base["name"], remedy, revision=base["revision"], **hub)
        borrowed, weights = model.borrowed_weights(), public.state_dict()
        for path in encoder_copies(base):
            encoder = model.get_submodule(path)
            names = [name for name in encoder.state_dict() if f"{path}.{name}" in borrowed]
            fill_encoder(encoder, weights, names)
    model.equip(tokenizer, load_schema(files[SCHEMA_FILE]))
    model.freeze()
    return (model, info) if wants_info else model


def _own_weights(model: "SchemaModel") -> dict[str, Tensor]:
    """The weights to save: all but the public encoder's, in half precision if that is exact."""
    borrowed = model.borrowed_weights()
    weights = {name: w for name, w in model.state_dict().items() if name not in borrowed}
    if all(w.dtype == torch.float32 and w.equal(w.half().float()) for w in weights.values()):
        return {name: weight.half() for name, weight in weights.items()}
    return weights


def _check_schema_is_ours(folder: Path, schema: dict[str, Any]) -> None:
    """Refuse to overwrite a schema file that belongs to the user and not to a checkpoint.

    A file with the model's own schema is safe to replace: an interrupted save may have left it.
    """
    path = folder / SCHEMA_FILE
    if path.is_file() and not (folder / CONFIG_FILE).exists() and read_settings(path) != schema:
        raise DSTError(f"{path}: is not a checkpoint's, and would be lost; save in another folder")


def save_checkpoint_folder(
    save_weights: Callable[..., Any], model: "SchemaModel", folder: Path, *args: Any, **options: Any
) -> None:
    """Add the tokenizer and the schema to what transformers saves, and replace any earlier save."""
    if options.pop("push_to_hub", False):
        raise DSTError("save_pretrained only writes a folder; call `push_to_hub` to publish")
    for setting in ("auto_map", "custom_pipelines"):  # they name files that are not saved
        if hasattr(model.config, setting):
            delattr(model.config, setting)
    if model.schema is not None:
        _check_schema_is_ours(folder, model.schema.to_dict())
    options.setdefault("state_dict", _own_weights(model))
    outdated = () if options.get("variant") else WEIGHT_FILES  # a variant lies beside the others
    with staged(folder, CONFIG_FILE, outdated) as scratch, writing(folder):
        save_weights(scratch, *args, **options)
        if model.tokenizer is not None:
            model.tokenizer.save_pretrained(scratch)
        if model.schema is not None:
            write_json(scratch / SCHEMA_FILE, model.schema.to_dict())
