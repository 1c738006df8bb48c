"""The base classes of all models: `SchemaModel`, and `TrackerModel` for those that track.

A model deals only in tensors. Its processor, in `processing.py`, turns text into those tensors and
the results back into values. This module also creates, loads, saves and publishes models.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel

from hf_dst.core.errors import DSTError
from hf_dst.core.files import PathLike
from hf_dst.core.schema import Schema
from hf_dst.formats.schemas import SchemaLike, load_schema
from hf_dst.hub.model import publish
from hf_dst.models.adapters import (
    add_lora,
    encoder_copies,
    fill_encoder,
    is_lora,
    pinned_encoder,
    public_encoder,
)
from hf_dst.models.configuration import SchemaModelConfig, TrackerConfig
from hf_dst.models.encoder import build_encoder, encode, encoder_tokenizer, layers
from hf_dst.models.graphs import Graph
from hf_dst.models.storage import digest, load_checkpoint_folder, save_checkpoint_folder
from hf_dst.models.tokens import Arrays
from hf_dst.registry.methods import get_method

Tensors = dict[str, Tensor]
_Model = TypeVar("_Model", bound="SchemaModel")


class SchemaModel(PreTrainedModel):
    """A pretrained text encoder with a method's layers above it, a tokenizer and a schema.

    A method implements three calls, and its processor prepares the inputs of each:

    - `encode_schema` runs once for a schema.
    - `step` takes that encoding and a batch of inputs, at inference.
    - `forward` takes that encoding and a batch of training examples, and returns a `loss`.

    A method sets `trains_on_many_schemas` if one run may train it under several schemas.
    """

    config_class: ClassVar[type[SchemaModelConfig]]
    trains_on_many_schemas: ClassVar[bool] = False
    _supports_sdpa = True

    # These travel with the weights, so that a loaded model can track and be saved again.
    tokenizer: Any = None
    schema: Schema | None = None
    # Training sets this for a while, so that validation need not run a wholly frozen encoder.
    cached_states: Callable[[Tensor, Tensor, Tensor], Tensor] | None = None

    def __init__(self, config: SchemaModelConfig) -> None:
        super().__init__(config)
        self.encoder = build_encoder(config.backbone, config.encoder_layers)
        depth = self.encoder.config.num_hidden_layers
        if not config.freeze_encoder and not 0 <= config.frozen_layers < depth:
            raise DSTError(
                f"frozen_layers is {config.frozen_layers} for an encoder of "
                f"{depth} layers; lower it, or set freeze_encoder"
            )
        if config.lora_rank:
            add_lora(self.encoder, config.lora_rank, config.frozen_layers)

    @classmethod
    def register_auto_classes(cls, method: str) -> None:
        """Add the model to `AutoConfig` and `AutoModel`. `register_method` calls this."""
        if (model_type := cls.config_class.model_type) != method:
            raise DSTError(
                f"the method {method!r} has a configuration whose model_type is {model_type!r}; "
                "give them the same name"
            )
        AutoConfig.register(method, cls.config_class, exist_ok=True)
        AutoModel.register(cls.config_class, cls, exist_ok=True)

    @property
    def processor_class(self) -> Any:
        """The class of the processor that was registered with this model's method."""
        return get_method(self.config.model_type).processor_class

    @property
    def can_export(self) -> bool:
        """Whether the model has an ONNX export, which a stored value normaliser prevents."""
        has_graphs = type(self).onnx_graphs is not SchemaModel.onnx_graphs
        return has_graphs and getattr(self, "normalizer", None) is None

    def post_init(self) -> None:
        """Initialise the weights. Each method calls this at the end of its `__init__`."""
        super().post_init()
        if borrowed := self.borrowed_weights():
            self._keys_to_ignore_on_load_missing = {f"^{re.escape(name)}$" for name in borrowed}

    def borrowed_weights(self) -> set[str]:
        """The names of the weights that are not saved, and are loaded from the public encoder."""
        if not self.config.base_encoder:
            return set()
        owners = [module for module in self.modules() if isinstance(module, SchemaModel)]
        trained = {id(weight) for one in owners for weight in one._trained_encoder_weights()}
        weights: Tensors = {}
        for path in encoder_copies(self.config.base_encoder):
            weights |= self.get_submodule(path).state_dict(prefix=f"{path}.", keep_vars=True)
        return {name for name, weight in weights.items() if id(weight) not in trained}

    def weights_digest(self) -> str:
        """The SHA-256 of the weights, by which records and exports name them."""
        return digest(self.state_dict())

    def encode_schema(self, *args: Any, **inputs: Any) -> Tensors:
        """Compute the tensors that depend only on the schema, from the processor's `schema_inputs`.

        Training calls this only once too. So `forward` must not read any part of the result that
        depends on weights that train.
        """
        raise NotImplementedError

    def step(self, *args: Any, **inputs: Any) -> Tensors:
        """Run inference on the encoded schema and the inputs that the processor's `step` gives."""
        raise NotImplementedError

    def onnx_graphs(self) -> dict[str, Graph]:
        """The graphs to export, for a method that runs on the ONNX backends.

        There is one for each call that the processor makes, by that call's name, and one named
        `schema` for `encode_schema` if the others need its result.
        """
        raise DSTError(
            f"a {self.config.model_type} model has no ONNX export; run it on the torch backend"
        )

    def processor(self, schema: SchemaLike | None = None) -> Any:
        """A processor for this model, with the given schema or else the model's own."""
        schema = self.schema if schema is None else schema
        if schema is None or self.tokenizer is None:
            raise DSTError("the model lacks a tokenizer or schema; create it with `from_encoder`")
        tokenizer = self.tokenizer.backend_tokenizer
        return self.processor_class(self.config.to_dict(), tokenizer, load_schema(schema))

    def equip(self, tokenizer: Any, schema: Schema) -> None:
        """Set the tokenizer and the schema of this model and of any model stored inside it."""
        for module in self.modules():
            if isinstance(module, SchemaModel):
                module.tokenizer, module.schema = tokenizer, schema

    def tensors(self, arrays: Arrays) -> Tensors:
        """A processor's arrays as tensors on this model's device."""
        return {name: torch.as_tensor(array, device=self.device) for name, array in arrays.items()}

    @property
    def has_frozen_states(self) -> bool:
        """Whether some of the encoder is frozen, so that training can cache that part's output."""
        return bool(self.config.freeze_encoder or self.config.frozen_layers)

    def frozen_states(
        self, input_ids: Tensor, token_type_ids: Tensor, piece_lengths: Tensor, **_: Tensor
    ) -> Tensor:  # [tokens, hidden]
        """The output of the encoder's frozen part, which training computes once."""
        below = None if self.config.freeze_encoder else self.config.frozen_layers
        return encode(self.encoder, input_ids, token_type_ids, piece_lengths, below=below)

    def token_states(
        self,
        input_ids: Tensor,
        token_type_ids: Tensor,
        piece_lengths: Tensor,
        frozen_states: Tensor | None = None,
    ) -> Tensor:  # [tokens, hidden]
        """Encode packed text. Cached `frozen_states` save running the frozen layers again."""
        if frozen_states is None and self.cached_states:
            frozen_states = self.cached_states(input_ids, token_type_ids, piece_lengths)
        if frozen_states is not None and self.config.freeze_encoder:
            return frozen_states.to(self.dtype)
        resume = None if frozen_states is None else (self.config.frozen_layers, frozen_states)
        return encode(self.encoder, input_ids, token_type_ids, piece_lengths, resume=resume)

    def _trained_encoder_parts(self) -> list[nn.Module]:
        if self.config.freeze_encoder:
            return []
        frozen = self.config.frozen_layers
        if frozen or self.config.freeze_embeddings:
            return list(layers(self.encoder)[frozen:])
        return [self.encoder]

    def _trained_encoder_weights(self) -> list[nn.Parameter]:
        named = (pair for part in self._trained_encoder_parts() for pair in part.named_parameters())
        return [weight for name, weight in named if is_lora(name) or not self.config.lora_rank]

    def freeze(self) -> None:
        """Turn off the gradients of the weights that the configuration says do not train."""
        self.encoder.requires_grad_(False)
        for weight in self._trained_encoder_weights():
            weight.requires_grad_(True)

    def train(self: _Model, mode: bool = True) -> _Model:
        """Switch training mode on or off. Frozen parts of the encoder never use dropout."""
        super().train(mode)
        for child in self.children():
            if isinstance(child, PreTrainedModel):
                child.eval()
        for part in self._trained_encoder_parts():
            part.train(mode and self.config.encoder_dropout)
        return self

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            nn.init.xavier_uniform_(module.weight)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
        else:
            super()._init_weights(module)

    def _start_from(self, weights: Tensors) -> None:
        """Initialise a new model from the pretrained encoder's weights."""
        fill_encoder(self.encoder, weights)
        for name, weight in self.encoder.named_parameters():
            if ".lora_B." in name:  # so that the low-rank update starts at zero
                nn.init.zeros_(weight)

    @classmethod
    def from_encoder(
        cls: type[_Model], encoder: PathLike, schema: SchemaLike, **options: Any
    ) -> _Model:
        """Create an untrained model on a pretrained encoder.

        Args:
            encoder: The Hub id or folder of a BERT-like model with safetensors weights.
            schema: The slots to track: a file, a dictionary, or any other form of schema.
            **options: Settings of the model's configuration class, such as `frozen_layers=2`.

        Returns:
            The model, in evaluation mode, with the encoder's tokenizer and the schema.

        Example:
            >>> model = SumbtModel.from_encoder("bert-base-uncased", "schema.yaml", gru_size=200)
        """
        cls.config_class.check_options(options)
        remedy = "give the Hub id or folder of one with safetensors weights"
        pretrained = public_encoder(encoder, remedy)
        tokenizer = encoder_tokenizer(encoder, pretrained.config, remedy)
        backbone = pretrained.config.to_dict()
        backbone.pop("_name_or_path", None)
        model = cls(cls.config_class(backbone=backbone, **options))
        if model.config.store_difference:
            copies = [n for n, part in model.named_children() if type(part) is type(model.encoder)]
            model.config.base_encoder = {**pinned_encoder(encoder), "copies": copies}
        longest = min(tokenizer.model_max_length, backbone.get("max_position_embeddings", 2**31))
        if model.config.max_tokens > longest:
            raise DSTError(f"{encoder}: reads at most {longest} tokens; lower max_tokens")
        model.equip(tokenizer, load_schema(schema))
        model.eval()._start_from(pretrained.state_dict())
        model.freeze()
        return model

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load a saved model with its tokenizer and schema. One that lacks any weight is refused.

        Args:
            pretrained_model_name_or_path: A folder or a Hub id.
            *args: Passed on to transformers.
            **kwargs: Options of transformers, such as `revision`, `token` and `dtype`, and
                settings that replace those of the saved configuration.

        Returns:
            The model, in evaluation mode.

        Example:
            >>> model = SavnModel.from_pretrained("runs/savn-cpu", dtype="bfloat16")
        """
        return load_checkpoint_folder(
            super().from_pretrained, pretrained_model_name_or_path, *args, **kwargs
        )

    @classmethod
    def to_train(cls, location: str, **options: Any) -> "SchemaModel":
        """Load a saved model in full precision, to train it further.

        A method overrides this if some of its `options` add untrained parts to a saved model.
        """
        return cls.from_pretrained(location, dtype=torch.float32, **options)

    def save_pretrained(self, save_directory: PathLike, *args: Any, **kwargs: Any) -> None:
        """Save the weights, configuration, tokenizer and schema, replacing any earlier save.

        Each file appears whole or not at all. Weights are stored in half precision where that
        loses nothing.

        Args:
            save_directory: The folder to write in, which is created if need be.
            *args: Passed on to transformers.
            **kwargs: Options of transformers, such as `max_shard_size`.

        Example:
            >>> model.save_pretrained("runs/mine")
        """
        save_checkpoint_folder(super().save_pretrained, self, Path(save_directory), *args, **kwargs)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing, so that saving never copies this package's source files into a checkpoint.

        transformers calls this when it loads a model with `trust_remote_code=True`.
        """

    def push_to_hub(
        self,
        repo_id: str,
        *,
        record: PathLike | None = None,
        tags: Sequence[str] | str | None = None,
        **options: Any,
    ) -> str:
        """Publish the model on the Hugging Face Hub, with a generated card.

        Args:
            repo_id: The repository, as `OWNER/NAME`. It is created if it does not exist.
            record: A folder that `hf-dst evaluate --record` wrote, whose results the card shows.
            tags: More tags for the card.
            **options: Any of `private`, `token`, `revision`, `create_pr`, `commit_message`,
                `commit_description` and `max_shard_size`, as in transformers.

        Returns:
            The address of the commit.

        Example:
            >>> model.push_to_hub("my-org/tracker", private=True)
        """
        return publish(self, repo_id, record, tags, **options)


class TrackerModel(SchemaModel):
    """A model whose `step` advances conversations. It may store a trained value normaliser."""

    def __init__(self, config: TrackerConfig) -> None:
        super().__init__(config)
        self.normalizer: SchemaModel | None = None
        if config.normalizer:
            own = AutoConfig.for_model(**config.normalizer)
            self.normalizer = AutoModel.from_config(own, dtype=torch.get_default_dtype())

    def thresholds_to_try(self) -> tuple[str, Sequence[float]] | None:
        """The name of a setting that calibration should choose on validation, and values to try.

        They are tried in order until joint goal accuracy falls.
        """
        return None

    def attach(self, normalizer: SchemaModel) -> None:
        """Store a value normaliser in this tracker. The two must have the same vocabulary."""
        if normalizer.tokenizer.get_vocab() != self.tokenizer.get_vocab():
            raise DSTError("the normaliser has another vocabulary; train it on the same encoder")
        self.normalizer = normalizer.requires_grad_(False)
        self.config.normalizer = normalizer.config.to_dict()
        self.config.normalizer.pop("_name_or_path", None)
        if base := self.config.base_encoder:
            path, theirs = "normalizer.encoder", normalizer.config.base_encoder or {}
            is_shared = all(base[key] == theirs.get(key) for key in ("name", "revision"))
            others = [one for one in encoder_copies(base) if one != path]
            base["copies"] = [*others, path] if is_shared else others

    def freeze(self) -> None:
        super().freeze()
        if self.normalizer is not None:
            self.normalizer.requires_grad_(False)
