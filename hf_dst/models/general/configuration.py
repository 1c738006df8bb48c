"""The settings of the general tracker."""

from typing import Any

from hf_dst.models.configuration import TrackerConfig, check_range


class GeneralConfig(TrackerConfig):
    """
    The embeddings and the `frozen_layers` read the question and the exchange apart. A question may
    take a quarter of `max_tokens`, and the exchange is read in windows that fit the rest.

    Args:
        screen_layers: The layers above the frozen ones that every question passes through. Only
            the questions that they cannot rule out go on through the others.
        screen_threshold: The probability that a question needs there to go on.
        change_threshold: The probability that a change needs to enter the state.
        history_tokens: A short exchange is filled up to this length with the end of the last one.
        max_intents: A larger schema's intents are first narrowed to this many by their words.
        max_slots: The same for the slots of one domain.
        negative_slots: How many unchanged slots of a turn training asks about.
        kept_intent_rate: The share of turns that keep their intent whose intent training asks.
        mistake_rate: How often training puts a mistake into the state, for the turn to correct.
    """

    model_type = "general"

    def __init__(
        self,
        screen_layers: int = 2,
        screen_threshold: float = 0.05,
        change_threshold: float = 0.5,
        history_tokens: int = 28,
        max_intents: int = 12,
        max_slots: int = 32,
        negative_slots: int = 3,
        kept_intent_rate: float = 0.3,
        mistake_rate: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.screen_layers = check_range("screen_layers", screen_layers, 0)
        self.screen_threshold = check_range("screen_threshold", screen_threshold, 0, 1)
        self.change_threshold = check_range("change_threshold", change_threshold, 0, 1)
        self.history_tokens = check_range("history_tokens", history_tokens, 0)
        self.max_intents = check_range("max_intents", max_intents, 2)
        self.max_slots = check_range("max_slots", max_slots, 1)
        self.negative_slots = check_range("negative_slots", negative_slots, 1)
        self.kept_intent_rate = check_range("kept_intent_rate", kept_intent_rate, 0.01, 1)
        self.mistake_rate = check_range("mistake_rate", mistake_rate, 0, 1)
        check_range("max_tokens", self.max_tokens, 32)
