"""The value normaliser's settings."""

from typing import Any

from hf_dst.models.configuration import SchemaModelConfig, check_range


class NormalizerConfig(SchemaModelConfig):
    """The settings of a value normaliser. `encoder_layers` is the paper's depth: 1, 4 or 12.

    Args:
        threshold: The paper's θ. The best-matching known value replaces a span only if their cosine
            similarity is above it: -1 always replaces, and 1 never does.
        dropped_values: The share of an open slot's values hidden at each training step, so that the
            model learns to keep away from all values when the right one is missing.
        loss_temperature: Divides the inner products in the training loss. The paper has none.
            Without one, a tiny difference of angle tells values apart, and all cosines stay high.
    """

    model_type = "normalizer"

    def __init__(
        self,
        threshold: float = 0.5,
        dropped_values: float = 0.3,
        loss_temperature: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.threshold = check_range("threshold", threshold, -1, 1)
        self.dropped_values = check_range("dropped_values", dropped_values, 0, 1)
        self.loss_temperature = check_range("loss_temperature", loss_temperature, 0.01)
