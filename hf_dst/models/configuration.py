"""The base classes of all configurations, with the settings that every model or tracker has."""

import math
from collections.abc import Iterable
from typing import Any, get_type_hints

from transformers import PretrainedConfig

from hf_dst.core.errors import DSTError, suggest
from hf_dst.core.files import check_version

FORMAT_VERSION = 1


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> str:
    """Return a setting's value in lower case, or raise `DSTError` if it is not among `choices`."""
    choice = str(value).lower()
    if choice not in choices:
        raise DSTError(f"unknown {name} {value!r}; {suggest(choice, choices)}")
    return choice


def check_range(name: str, value: float, low: float = -math.inf, high: float = math.inf) -> Any:
    """Return a setting's value, or raise `DSTError` if it is not from `low` to `high`."""
    if not (math.isfinite(value) and low <= value <= high):
        raise DSTError(f"{name} is {value}; give a number from {low} to {high}")
    return value


class SchemaModelConfig(PretrainedConfig):
    """The settings that every model has, which say how its text encoder is built and trained.

    Args:
        backbone: The text encoder's own configuration, as a dictionary.
        max_tokens: Tokens that the encoder reads at once. Longer text is read in pieces.
        encoder_layers: Keep only this many of the encoder's layers, from the bottom. 0 keeps all.
        freeze_encoder: Train nothing in the encoder.
        frozen_layers: Otherwise, freeze the embeddings and this many of the lowest layers.
        freeze_embeddings: Freeze the embeddings even where `frozen_layers` is 0.
        encoder_dropout: Whether the encoder's trained layers use their dropout.
        lora_rank: Train low-rank updates of this rank, in place of the layers that are not frozen.
        store_difference: Save only the weights that train. Loading then needs the public encoder.
        base_encoder: That encoder's Hub id or folder as `name`, its commit as `revision`, and the
            paths of the modules that start from it as `copies`.
        trained_domains: The domains that had labels in training.
        format_version: The version of the checkpoint's format. A later one than ours is refused.
    """

    def __init__(
        self,
        backbone: dict[str, Any] | None = None,
        max_tokens: int = 64,
        encoder_layers: int = 0,
        freeze_encoder: bool = False,
        frozen_layers: int = 0,
        encoder_dropout: bool = True,
        lora_rank: int = 0,
        store_difference: bool = False,
        base_encoder: dict[str, Any] | None = None,
        trained_domains: list[str] | None = None,
        format_version: int = FORMAT_VERSION,
        freeze_embeddings: bool = False,
        **kwargs: Any,
    ) -> None:
        check_version({"format_version": format_version}, FORMAT_VERSION, "checkpoint")
        super().__init__(**kwargs)
        self.backbone = backbone or {"model_type": "bert"}
        self.max_tokens = check_range("max_tokens", max_tokens, 8)
        self.encoder_layers = encoder_layers
        self.freeze_encoder = freeze_encoder
        self.frozen_layers = frozen_layers
        self.freeze_embeddings = freeze_embeddings
        self.encoder_dropout = encoder_dropout
        self.lora_rank = check_range("lora_rank", lora_rank, 0)
        self.store_difference = store_difference
        self.base_encoder = base_encoder
        self.trained_domains = trained_domains or []
        self.format_version = format_version

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing, so that saving never copies this package's source files into a checkpoint.

        transformers calls this when it loads a configuration with `trust_remote_code=True`.
        """

    @classmethod
    def option_types(cls) -> dict[str, Any]:
        """The settings that a recipe may choose, with their types."""
        hints: dict[str, Any] = {}
        for base in cls.__mro__:
            if issubclass(base, SchemaModelConfig):
                hints |= get_type_hints(base.__init__)
        fixed = {"backbone", "base_encoder", "normalizer", "calibration", "format_version"}
        fixed |= {"kwargs", "return"}
        return {name: kind for name, kind in hints.items() if name not in fixed}

    @classmethod
    def check_options(cls, names: Iterable[str]) -> None:
        """Raise `DSTError` for a name that is not a setting of this configuration."""
        known = cls.option_types()
        for name in names:
            if name not in known:
                raise DSTError(f"unknown model option {name!r}; {suggest(name, known)}")


class TrackerConfig(SchemaModelConfig):
    """The settings that every tracker has, besides those of `SchemaModelConfig`.

    Args:
        modulation_beta: At inference, multiplies the attention scores of special tokens, for slots
            of domains outside `trained_domains`, on turns about that domain. 1 changes nothing.
        normalizer: The configuration of the value normaliser stored with the tracker, if any.
        calibration: The points of a curve from the model's probabilities to the confidences that
            it reports: a list of the former, then a list of the latter.
    """

    def __init__(
        self,
        modulation_beta: float = 1.0,
        normalizer: dict[str, Any] | None = None,
        calibration: list[list[float]] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.modulation_beta = check_range("modulation_beta", modulation_beta)
        self.normalizer = normalizer
        self.calibration = calibration
