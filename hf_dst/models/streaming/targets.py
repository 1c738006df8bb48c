"""Derive the streaming model's training targets from a labelled dialogue."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hf_dst.core.dialogue import LabeledDialogue, Support
from hf_dst.core.schema import Schema, Slot, as_words
from hf_dst.core.state import DONTCARE
from hf_dst.corpora.ontology import is_open_ended, training_value
from hf_dst.models.processing import IGNORED
from hf_dst.models.streaming.codes import ANY, EMPTY, FILLED, MAX_CHOICES, UNLABELED_VALUE
from hf_dst.models.streaming.exchange import SYSTEM, USER, Exchange
from hf_dst.models.streaming.lexicon import Lexicon
from hf_dst.models.tokens import SPEAKERS, Array, Arrays
from hf_dst.values.types import value_type

Span = tuple[int, int]


def choices(slot: Slot) -> tuple[str, ...]:
    """Return the values that a slot can pick without a span."""
    return slot.values if len(slot.values) <= MAX_CHOICES else ()


def _holds_names(slot: Slot) -> bool:
    """Whether only a dialogue's own labels can show which words are values of this slot."""
    return value_type(slot.type).is_entity or not slot.values


def _find(exchange: Exchange, segment: int, lowered: str, value: str) -> Span | None:
    """Return the tokens of a value's last occurrence in an utterance, if that is whole words."""
    start = lowered.rfind(value)
    end = start + len(value)
    if start < 0 or lowered[start - 1 : start].isalnum() or lowered[end : end + 1].isalnum():
        return None
    return exchange.tokens.locate(segment, start, end)


class Targets:
    """Derives the training targets for one schema."""

    def __init__(self, schema: Schema, lexicon: Lexicon, trust_offers: bool = False) -> None:
        self._slots, self._lexicon, self._trust_offers = schema.slots, lexicon, trust_offers
        self._types = [value_type(slot.type) for slot in schema.slots]
        self._columns = {key: column for column, key in enumerate(schema.keys)}
        self._choices = [{v.lower(): i for i, v in enumerate(choices(s))} for s in self._slots]

    def _offers(
        self, exchange: Exchange, domains: set[str], names: Sequence[tuple[int, str]]
    ) -> dict[int, tuple[str, Span]]:
        """Derive the system's offers: the slots of which its words mention exactly one value.

        Outside the turn's `domains`, only names count. Times, numbers and values that fit two slots
        of a domain never count, because they do not say which slot they are for.
        """
        text = exchange.texts[SYSTEM]
        found: dict[int, dict[str, Span]] = defaultdict(dict)
        lowered = text.lower()
        for column, name in names:
            if span := _find(exchange, SYSTEM, lowered, name):
                found[column][name] = span
        reach = 0
        for start, end, columns in sorted(exchange.mentions[SYSTEM], key=lambda m: (m[0], -m[1])):
            if end <= reach:  # part of a longer mention
                continue
            reach = end
            fitting = Counter(self._slots[column].domain for column in columns)
            for column in columns.tolist():
                slot, kind = self._slots[column], self._types[column]
                if kind.is_clock or kind.is_number or kind.is_boolean or fitting[slot.domain] > 1:
                    continue
                value = self._lexicon.known(column, text[start:end])
                span = exchange.tokens.locate(SYSTEM, start, end)
                if value and span and (kind.is_entity or slot.domain in domains):
                    found[column].setdefault(value.lower(), span)
        return {column: seen.popitem() for column, seen in found.items() if len(seen) == 1}

    def _is_spoken(self, column: int, update: Support, value: str) -> bool:
        """Whether taking the span gives the value, or at least comes nearer than picking can."""
        assert update.evidence is not None
        if value == DONTCARE or self._types[column].is_boolean:
            return False
        resolved = self._lexicon.resolve(column, update.evidence.text) or ""
        return resolved.lower() == value or value not in self._choices[column]

    def _references(
        self, exchange: Exchange, before: Mapping[int, str], state: Mapping[int, str]
    ) -> Iterator[tuple[int, Span]]:
        """Yield each slot that copies another domain's value, with the user's word for that domain.

        In "a taxi from the hotel", the departure learns to point at "hotel". Without that target,
        the model learns which venues to copy but not which end of the ride each one is.
        """
        lowered = exchange.texts[USER].lower()
        for column, value in state.items():
            if value in (before.get(column), DONTCARE):
                continue
            holders = {self._slots[one].domain for one, held in before.items() if held == value}
            for domain in sorted(holders - {self._slots[column].domain}):
                if span := _find(exchange, USER, lowered, as_words(domain).lower()):
                    yield column, span

    def _take_up(
        self, labeled: LabeledDialogue, exchanges: Sequence[Exchange], targets: Arrays
    ) -> None:
        """Mark as an offer each value that the labels take from the system's words.

        An open-ended slot has to copy what the user does not say. If picking counted as right too,
        a few dialogues would teach it their names by heart.
        """
        gold = targets["gold"]
        for turn, label in enumerate(labeled.labels):
            for update in label.spans:
                at, column = update.evidence, self._columns.get(update.slot)
                if at is None or column is None or (value := gold[turn, column]) < FILLED:
                    continue
                if (at.turn, at.speaker) != (turn, "user") and is_open_ended(self._slots[column]):
                    targets["picks"][gold[:, column] == value, column] = IGNORED
                if at.speaker == "system" and (
                    span := exchanges[at.turn].tokens.locate(SYSTEM, at.start, at.end)
                ):
                    targets["offers"][at.turn, column] = value
                    targets["offer_spans"][at.turn, column] = span

    def _by_column(self, state: Mapping[str, str]) -> dict[int, str]:
        return {
            self._columns[key]: training_value(value).lower()
            for key, value in state.items()
            if key in self._columns
        }

    def __call__(self, labeled: LabeledDialogue, exchanges: Sequence[Exchange]) -> Arrays:
        """Return the fields of `objective.Labels` for one dialogue, and the arrays by token.

        Those are the `segments`, `matches` and `cues` of its exchanges, and `token_values`, which
        has the number of the value that a span starting at each token gives.
        """
        states = [self._by_column(label.state) for label in labeled.labels]
        given = [self._by_column(label.assigned) for label in labeled.labels]
        pairs = dict.fromkeys(pair for state in (*states, *given) for pair in state.items())
        values = dict.fromkeys(value for _, value in pairs if value != DONTCARE)
        numbers = {DONTCARE: ANY} | {value: FILLED + i for i, value in enumerate(values)}
        names = [p for p in pairs if _holds_names(self._slots[p[0]]) and p[1] != DONTCARE]

        shape = (len(states), len(self._slots))
        gold, offers = np.full(shape, EMPTY, np.int32), np.full(shape, EMPTY, np.int32)
        picks, is_spoken = np.full(shape, IGNORED, np.int16), np.zeros(shape, bool)
        spans = np.full((*shape, 2), IGNORED, np.int32)
        offer_spans = np.zeros_like(spans)
        assigned = np.full(shape, IGNORED, np.int32)
        token_values = []
        for turn, (exchange, state) in enumerate(zip(exchanges, states, strict=True)):
            said, meanings = _said(exchange, numbers)
            for column, value in given[turn].items():
                assigned[turn, column] = numbers[value]
            for column, word in self._references(exchange, states[turn - 1] if turn else {}, state):
                spans[turn, column] = word  # unless the turn has the value's own words
            for column, value in state.items():
                gold[turn, column] = numbers[value]
                picks[turn, column] = self._choices[column].get(value, IGNORED)
                kind = self._types[column]
                if value in said and not (kind.is_number or kind.is_boolean):
                    spans[turn, column], is_spoken[turn, column] = said[value], True
            for update in labeled.labels[turn].spans:
                at = update.evidence
                if update.slot not in self._columns or at is None or at.turn != turn:
                    continue
                column = self._columns[update.slot]
                if span := exchange.tokens.locate(SPEAKERS.index(at.speaker), at.start, at.end):
                    spans[turn, column] = span
                    is_spoken[turn, column] = column in state and self._is_spoken(
                        column, update, state[column]
                    )
                    if is_spoken[turn, column]:
                        meanings[span[0]] = gold[turn, column]
            domains = set(labeled.labels[max(0, turn - 1)].domains)
            offered = self._offers(exchange, domains, names)
            for offer in labeled.labels[turn].offers:
                at = offer.evidence
                if offer.slot not in self._columns or at is None or at.speaker != "system":
                    continue
                if span := exchange.tokens.locate(SYSTEM, at.start, at.end):
                    offered[self._columns[offer.slot]] = at.text.lower(), span
            for column, (value, span) in offered.items():
                offers[turn, column], offer_spans[turn, column] = (
                    numbers.get(value, UNLABELED_VALUE),
                    span,
                )
            token_values.append(meanings)
        cues = [exchange.cues for exchange in exchanges if exchange.cues is not None]
        targets = {
            **{"gold": gold, "spans": spans, "is_spoken": is_spoken, "picks": picks},
            **{"offers": offers, "offer_spans": offer_spans, "turns": np.array([len(states)])},
            "assigned": assigned,
            "token_values": np.concatenate(token_values),
            "segments": np.concatenate([exchange.tokens.segments for exchange in exchanges]),
            "matches": np.concatenate([exchange.matches for exchange in exchanges]),
            **({"cues": np.concatenate(cues)} if cues else {}),
        }
        if self._trust_offers:
            self._take_up(labeled, exchanges, targets)
        return targets


def _said(exchange: Exchange, numbers: Mapping[str, int]) -> tuple[dict[str, Span], Array]:
    """Find the dialogue's values in an exchange, preferring the user's words to the system's.

    Returns the tokens of each value found, and the number of the value that each token begins.
    """
    said = {}
    meanings = np.full(len(exchange.tokens), UNLABELED_VALUE, np.int32)
    for segment in (SYSTEM, USER):
        lowered = exchange.texts[segment].lower()
        for value, number in numbers.items():
            if value != DONTCARE and (span := _find(exchange, segment, lowered, value)):
                said[value], meanings[span[0]] = span, number
    return said, meanings
