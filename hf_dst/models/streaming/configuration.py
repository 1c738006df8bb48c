"""The settings of the streaming tracker."""

from typing import Any

from hf_dst.core.errors import DSTError
from hf_dst.models.configuration import TrackerConfig, check_range


class StreamingConfig(TrackerConfig):
    """
    Args:
        head_size: Units in a slot's vector, and in its memory.
        heads: Attention heads.
        head_dropout: Dropout above the encoder.
        schema_dropout: How often training hides a slot's description, type or known values.
        word_cues: Tell each slot where the text has its own words and its domain's.
        anonymous_slots: Make a slot's vector from its name and type alone, so that all it knows of
            its domain comes from `word_cues`, and holds for a new domain too.
        schema_noise: How often training puts random words for a part of a slot's vector, which is
            how an unfamiliar one will look.
        schema_word_dropout: How often training hides one word of those parts, so that each word
            gains a meaning and no whole description is learnt by heart.
        own_state_rate: The share of training dialogues in which the model sees its own earlier
            states, mistakes included, in place of the gold ones.
        match_threshold: From 0 to 1, how alike a span and a known value must be spelt for the
            value to replace it.
        offer_threshold: The probability that a slot needs to take a name that only the system said.
        trust_offers: For fine-tuning on labels that mark no offers. Learn those that the labels
            take up, and unlearn none that the model already finds.
    """

    model_type = "streaming"

    def __init__(
        self,
        head_size: int = 192,
        heads: int = 4,
        head_dropout: float = 0.1,
        schema_dropout: float = 0.1,
        own_state_rate: float = 0.5,
        match_threshold: float = 0.85,
        offer_threshold: float = 0.0,
        word_cues: bool = False,
        anonymous_slots: bool = False,
        schema_noise: float = 0.0,
        schema_word_dropout: float = 0.0,
        trust_offers: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.head_size = check_range("head_size", head_size, 1)
        self.heads = heads
        self.head_dropout = check_range("head_dropout", head_dropout, 0, 1)
        self.schema_dropout = check_range("schema_dropout", schema_dropout, 0, 1)
        self.own_state_rate = check_range("own_state_rate", own_state_rate, 0, 1)
        self.match_threshold = check_range("match_threshold", match_threshold, 0, 1)
        self.offer_threshold = check_range("offer_threshold", offer_threshold, 0, 1)
        self.word_cues, self.anonymous_slots = word_cues, anonymous_slots
        self.schema_noise = check_range("schema_noise", schema_noise, 0, 1)
        self.schema_word_dropout = check_range("schema_word_dropout", schema_word_dropout, 0, 1)
        self.trust_offers = trust_offers
        if anonymous_slots and not word_cues:
            raise DSTError("anonymous_slots leaves domains alike; set word_cues too")
