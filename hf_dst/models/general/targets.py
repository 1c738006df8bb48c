"""Turn a turn's labels into the training targets of one of the general model's questions.

A question's targets, each IGNORED where the labels do not say:
    answered: whether it should pass screening.
    intent: whether it is the turn's intent.
    operation, requested, second_reading: see `layout.Output`.
    start, choice: the positions of the supporting words and of the option taken, 0 for a span.
    ends: for each position that starts a span, where that ends.
    tags: for each position, the independent tags of `layout.Tag`.
    claims: for each position, whether it is part of a value of the slot, new or only named.
"""

import random
from collections.abc import Sequence

import numpy as np

from hf_dst.core.dialogue import Support, TurnLabel
from hf_dst.core.state import DONTCARE, alternatives
from hf_dst.models.general.catalog import SlotEntry
from hf_dst.models.general.decoding import span_values
from hf_dst.models.general.layout import LONGEST_SPAN, Feature, Output, Tag
from hf_dst.models.general.questions import Question
from hf_dst.models.general.window import SYSTEM, USER, Span, Window
from hf_dst.models.processing import IGNORED
from hf_dst.models.tokens import Arrays

_WHOLE = ("answered", "intent", "operation", "requested", "second_reading", "start", "choice")
_ADD, _REMOVE, _MENTION = (tag - Tag.ADD for tag in (Tag.ADD, Tag.REMOVE, Tag.MENTION))


def _blank(question: Question) -> Arrays:
    size = len(question.features)
    shapes = dict.fromkeys(_WHOLE, ()) | {"ends": (size,), "claims": (size,), "tags": (size, 3)}
    return {name: np.full(shape, IGNORED, dtype=np.int16) for name, shape in shapes.items()}


def intent_targets(question: Question, intent: str) -> Arrays:
    targets = _blank(question)
    targets["answered"][...] = targets["intent"][...] = question.entry.key == intent
    return targets


def _is(value: str, label: str) -> bool:
    return value.lower() in alternatives(label.lower())


class SlotTargets:
    """Works out the targets of one question about a slot."""

    def __init__(self, window: Window, question: Question, label: TurnLabel) -> None:
        assert isinstance(question.entry, SlotEntry)
        self._window, self._question, self._entry = window, question, question.entry
        self._label = label
        self._offers = [
            (span, offer.value)
            for offer in label.offers
            if offer.slot == self._entry.key and offer.value
            if (span := self._whole(window.locate(offer.evidence)))
        ]
        self._targets = _blank(question)

    def _whole(self, span: Span | None) -> Span | None:
        """A span widened to whole words, or None if the model could not point at it."""
        if span is None:
            return None
        features = self._window.features
        starts = np.flatnonzero(features[: span.first + 1, Feature.CAN_START])
        ends = span.last + np.flatnonzero(features[span.last :, Feature.CAN_END])
        if not len(starts) or not len(ends) or ends[0] - starts[-1] >= LONGEST_SPAN:
            return None
        return Span(int(starts[-1]), int(ends[0]))

    def _option(self, value: str) -> int | None:
        options = enumerate(self._question.options, self._question.first_option)
        return next((position for position, option in options if _is(option.value, value)), None)

    def _source(self, support: Support) -> Span | None:
        """The words in the window that spell the value: the user's, or else an offer."""
        window, entry, label = self._window, self._entry, support.value or ""
        marked = self._whole(window.locate(support.evidence))
        if entry.is_boolean:
            return None
        if entry.is_closed:
            said = [span for span, value in window.known_values(entry) if _is(value, label)]
            own = [span for span in said if window.segment(span) == USER]
            inside = [span for span in own if marked and span.overlaps(marked)]
            # A paraphrase of one of the system's options is the user's own evidence.
            is_taken = not marked or window.segment(marked) == SYSTEM or len(self._offers) == 1
            return self._whole(next(iter(inside or (own or said) * is_taken), None))
        if marked and (
            any(_is(value, label) for value in span_values(window, entry, marked))
            or _is(window.evidence(marked).text, label)
        ):
            return marked
        offered = [span for span, value in self._offers if _is(value, label)]
        if offered or self._option(label) is not None:
            return next(iter(offered), None)
        return marked if support.kind != "none" or entry.type.has_form else None

    def _point(self, span: Span) -> None:
        self._targets["ends"][span.first] = span.last
        self._targets["claims"][span.tokens] = 1

    def _set(self, support: Support) -> None:
        targets, label = self._targets, support.value or ""
        source, option = self._source(support), self._option(label)
        if source and not self._entry.is_closed:
            targets["choice"][...] = 0
            values = span_values(self._window, self._entry, source)
            if len(values) == 2 and any(_is(value, label) for value in values):
                targets["second_reading"][...] = _is(values[1], label)
        elif option is not None and self._question.features[option, Feature.CHOICE]:
            targets["choice"][...] = option
        if span := source or self._whole(self._window.locate(support.evidence)):
            targets["start"][...] = span.first
            self._point(span)

    def _edit(self, support: Support) -> None:
        """One item added to a list, or removed from it."""
        tags, option = self._targets["tags"], self._option(support.value or "")
        source = None if support.removed else self._source(support)
        if source and not self._entry.is_closed:
            tags[source.first, _ADD] = 1
        elif option is not None:
            tags[option, _REMOVE if support.removed else _ADD] = 1
        if span := source or self._whole(self._window.locate(support.evidence)):
            self._targets["start"][...] = span.first
            self._point(span)

    def __call__(self, supports: Sequence[Support], held: str | None) -> Arrays:
        """Return the targets, given the slot's updates in this window and its value before them."""
        targets, features, entry = self._targets, self._question.features, self._entry
        can_start = features[:, Feature.CAN_START]
        targets["claims"][features[:, Feature.SYSTEM] | features[:, Feature.USER]] = 0
        targets["operation"][...] = Output.KEEP
        if supports and entry.slot.multiple:
            targets["tags"][self._question.first_option :, (_ADD, _REMOVE)] = 0
            targets["tags"][can_start & (not entry.is_closed), _ADD] = 0
        for support in supports if entry.slot.multiple else supports[-1:]:
            if support.value in (None, DONTCARE):
                targets["operation"][...] = Output.DONTCARE if support.value else Output.CLEAR
                if span := self._whole(self._window.locate(support.evidence)):
                    targets["start"][...] = span.first
                    self._point(span)
                continue
            if targets["operation"] != Output.CLEAR:
                targets["operation"][...] = Output.SET
            (self._edit if entry.slot.multiple else self._set)(support)
        for span, _ in self._offers:  # so that its rivals learn whose words these are
            targets["claims"][span.tokens] = 1
        is_mentioned = False
        if self._label.marks_offers and not entry.is_closed and entry.slot.informable:
            targets["tags"][can_start, _MENTION] = 0
            for span, value in self._offers:
                if held is None or not _is(value, held):
                    targets["tags"][span.first, _MENTION] = is_mentioned = True
                    self._point(span)
        if self._label.requested is not None:
            targets["requested"][...] = entry.key in self._label.requested
        targets["answered"][...] = bool(supports) or is_mentioned or targets["requested"] == 1
        return targets


def difficulty(question: Question, changed: Sequence[SlotEntry], rng: random.Random) -> float:
    """A random score, higher for unchanged slots that a model would be tempted to change."""
    assert isinstance(question.entry, SlotEntry)
    entry = question.entry
    signs = (Feature.OWN_FORM, Feature.KNOWN_VALUE, Feature.NAME_WORD, Feature.MENTIONED)
    is_alike = any(
        (other.slot.type, other.is_closed) == (entry.slot.type, entry.is_closed)
        for other in changed
    )
    present = sum(bool(question.features[:, sign].any()) for sign in signs)
    weight = 1 + 2 * present + 3 * is_alike
    return rng.random() ** (1 / (weight if entry.slot.informable else weight / 2))
