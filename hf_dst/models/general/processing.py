"""One step of the general tracker: find the turn's intent, then ask about that domain's slots.

This module needs no torch, so that it also serves models that were exported to ONNX.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hf_dst.core.dialogue import LabeledDialogue, Turn
from hf_dst.core.prediction import Attentions, Change, Item
from hf_dst.core.schema import Schema
from hf_dst.core.state import ITEM_SEPARATOR
from hf_dst.models.general.batching import Reading
from hf_dst.models.general.catalog import Catalog, SlotEntry
from hf_dst.models.general.decoding import (
    Answer,
    SlotReader,
    listed_mentions,
    settle,
    sigmoid,
    softmax,
)
from hf_dst.models.general.encoding import TextEncoder
from hf_dst.models.general.examples import ExampleMaker, collate
from hf_dst.models.general.layout import Feature, Output
from hf_dst.models.general.memory import list_change, remember
from hf_dst.models.general.questions import Question, QuestionBuilder, TextCache
from hf_dst.models.general.window import HISTORY, HISTORY_CHARACTERS, Window, windows
from hf_dst.models.processing import Backend, Example, Memory, Outcome, Step, TrackerProcessor
from hf_dst.models.tokens import Arrays

_QUESTIONS_A_CALL = 48
_RUNNER_UP = 0.2  # the probability that a second domain needs for its slots to be asked


@dataclass
class _Progress:
    """One conversation on its way through the windows of an exchange."""

    memory: Memory
    windows: Iterator[Window]
    changes: dict[str, Change] = field(default_factory=dict)
    intent: str | None = None
    requested: list[str] = field(default_factory=list)


class GeneralProcessor(TrackerProcessor):
    """Turns exchanges into the general model's questions, and its answers into changes."""

    history_turns = 1
    history_characters = HISTORY_CHARACTERS
    reads_intents = True
    slots_interact = True
    mixes_schemas = True

    def __init__(self, config: Mapping[str, Any], tokenizer: Tokenizer, schema: Schema) -> None:
        super().__init__(config, tokenizer, schema)
        self.question_tokens = config["max_tokens"] // 4
        self.catalog = Catalog(schema)
        self._texts = TextCache(self.split, self.question_tokens)
        self._encoder = TextEncoder(self.question_tokens)

    def with_schema(self, schema: Schema) -> "GeneralProcessor":
        other = copy.copy(self)
        other.schema, other.catalog = schema, Catalog(schema)
        return other

    def schema_inputs(self) -> Arrays:
        return {}

    def examples(self, labeled: LabeledDialogue) -> list[Example]:
        return list(ExampleMaker(self, labeled))

    def collate(self, examples: Sequence[Any]) -> Arrays:
        return collate(examples, self.question_tokens)

    def assign(self, memory: Memory, key: str, value: str | None) -> Memory:
        change = Change(key, value, 1.0)
        if value and self.catalog.slots[key].slot.multiple:
            change = list_change(key, map(Item, value.split(ITEM_SEPARATOR)), 1.0, None)
        return remember(memory, [change], {}, memory.turns)

    def windows(self, memory: Memory, turn: Turn) -> Iterator[Window]:
        size = self.config["max_tokens"] - self.question_tokens
        last = memory.history[-1] if memory.history else None
        return windows(self.split, memory.turns, turn, last, size, self.config["history_tokens"])

    def question_builder(self, window: Window, memory: Memory) -> QuestionBuilder:
        return QuestionBuilder(self.catalog, self._texts, window, memory)

    def likely_slots(self, domain: str, window: Window) -> list[SlotEntry]:
        return self.catalog.likely_slots(domain, window.all_stems, self.config["max_slots"])

    def step(self, backend: Backend, steps: Sequence[Step]) -> list[Outcome]:
        runs = [_Progress(step.memory, self.windows(step.memory, step.turn)) for step in steps]
        while live := [(run, window) for run in runs if (window := next(run.windows, None))]:
            self._advance(backend, live)
        return [
            Outcome(
                [replace(c, confidence=self.confidence(c.confidence)) for c in changes],
                evidence=run.memory.evidence,
                attentions=self._attentions(backend, step) if step.output_attentions else None,
                intent=run.intent,
                requested=list(dict.fromkeys(run.requested)),
                mentions=run.memory.mentions,
            )
            for step, run in zip(steps, runs, strict=True)
            for changes in [
                [c for c in run.changes.values() if c.value != step.memory.state.get(c.slot)]
            ]
        ]

    def _attentions(self, backend: Backend, step: Step) -> Attentions:
        """The weights with which each slot pools the exchange's tokens when it is screened.

        A step skips unlikely slots, so this is a pass of its own that asks about all of them.
        """
        ids: list[int] = []
        logits: dict[str, list[float]] = {key: [] for key in self.catalog.slots}
        for window in self.windows(step.memory, step.turn):
            builder, shown = self.question_builder(window, step.memory), window.segments != HISTORY
            ids += window.ids[shown].tolist()
            for slots in filter(None, self.catalog.domains.values()):
                questions = [builder.about_slot(slot, slots, in_focus=True) for slot in slots]
                inputs = self._encoder.screen_inputs(backend, [(window, questions)])
                for slot, row in zip(slots, backend.run("screen", inputs)["claims"], strict=True):
                    logits[slot.key] += row[: len(window)][shown].tolist()
        weights = {key: softmax(np.array(row)).tolist() for key, row in logits.items()}
        return Attentions([self._tokenizer.id_to_token(one) or "" for one in ids], weights)

    def _advance(self, backend: Backend, live: list[tuple[_Progress, Window]]) -> None:
        """Read one window of each conversation."""
        builders = [self.question_builder(window, run.memory) for run, window in live]
        first = [self._intent_questions(builder) for builder in builders]
        # With one domain, the slots to ask about do not depend on the intent.
        only = list(self.catalog.domains) if len(self.catalog.domains) == 1 else []
        for builder, questions in zip(builders, first, strict=True):
            questions += self._slot_questions(builder, only)
        answers = self._ask(backend, [(a.window, q) for a, q in zip(builders, first, strict=True)])
        domains = [
            self._choose_intent(run, window, answered)
            for (run, window), answered in zip(live, answers, strict=True)
        ]
        if not only:
            pairs = zip(builders, domains, strict=True)
            answers = self._ask(backend, [(a.window, self._slot_questions(a, d)) for a, d in pairs])
        for (run, window), answered, about in zip(live, answers, domains, strict=True):
            self._apply(run, window, answered, about[0])

    def _intent_questions(self, builder: QuestionBuilder) -> list[Question]:
        words, last = builder.window.all_stems, builder.memory.intent
        entries = self.catalog.likely_intents(words, self.config["max_intents"], last)
        return list(map(builder.about_intent, entries))

    def _slot_questions(self, builder: QuestionBuilder, domains: Sequence[str]) -> list[Question]:
        """The first of `domains` is the one that the turn is about."""
        questions = []
        for domain in domains:
            slots = self.likely_slots(domain, builder.window)
            questions += [builder.about_slot(slot, slots, domain == domains[0]) for slot in slots]
        return questions

    def _ask(self, backend: Backend, readings: Sequence[Reading]) -> list[list[Answer]]:
        """For each window, the answers to the questions that pass screening."""
        answers: list[list[Answer]] = [[] for _ in readings]
        for group in _groups(readings, _QUESTIONS_A_CALL if backend.takes_batches else 0):
            inputs = self._encoder.screen_inputs(backend, [readings[index] for index in group])
            screened = backend.run("screen", inputs)
            passed = sigmoid(screened["gate"]) >= self.config["screen_threshold"]
            # The best intent is always read, so that a turn has a domain to ask about.
            for number in range(len(group)):
                own = (inputs["windows"] == number) & inputs["features"][:, 0, Feature.INTENT]
                if own.any():
                    passed[np.where(own, screened["gate"], -np.inf).argmax()] = True
            if not passed.any():
                continue
            visible = inputs["rows"][passed] >= 0
            width = int(visible.sum(1).max())
            given = {"hidden": screened["hidden"][passed, :width], "visible": visible[:, :width]}
            read = backend.run("read", given)
            asked = [(index, question) for index in group for question in readings[index][1]]
            for row, number in enumerate(np.flatnonzero(passed).tolist()):
                index, question = asked[number]
                tags = read["tags"][row, : len(question.features)]
                answers[index].append(
                    Answer(question, read["outputs"][row], tags, read["ends"][row])
                )
        return answers

    def _choose_intent(self, run: _Progress, window: Window, answers: list[Answer]) -> list[str]:
        """Note the window's intent, and return the domains to ask about, the likeliest first."""
        answers = [one for one in answers if not isinstance(one.question.entry, SlotEntry)]
        last = run.memory.intent
        logits = np.array([*(one.outputs[Output.INTENT] for one in answers), 0.0])
        # Training left out most turns that keep their intent, which made keeping it look rare.
        is_kept = [*(one.question.entry.key == last for one in answers), False]
        probabilities = softmax(
            logits - np.log(self.config["kept_intent_rate"]) * np.array(is_kept)
        )
        ranked = [
            (answers[i].question.entry.key, probabilities[i])
            for i in np.argsort(-probabilities[:-1])
        ]
        if window.has_user_text and probabilities[-1] < 0.5:
            run.intent = ranked[0][0]
            run.memory = replace(run.memory, intent=run.intent)
        likely = [key for key, probability in ranked[:2] if probability >= _RUNNER_UP]
        intents = [run.memory.intent or ranked[0][0], *likely, last]
        return list(dict.fromkeys(filter(None, map(self.catalog.domain_of, intents))))

    def _apply(self, run: _Progress, window: Window, answers: list[Answer], focus: str) -> None:
        mentions = listed_mentions(window, self.likely_slots(focus, window))
        proposals = []
        for answer in answers:
            if not isinstance(entry := answer.question.entry, SlotEntry):
                continue
            reader = SlotReader(window, answer, run.memory)
            if found := reader.mentions():
                mentions[entry.key] = found
            if not window.has_user_text:
                continue
            if answer.outputs[Output.REQUESTED] > 0:
                run.requested.append(entry.key)
            if proposal := reader.proposal(self.config["change_threshold"]):
                proposals.append(proposal)
        changes = [c for c in settle(proposals) if c.value != run.memory.state.get(c.slot)]
        run.changes |= {change.slot: change for change in changes}
        for change in changes:
            taken = (change.value or "").split(ITEM_SEPARATOR)
            named = mentions.get(change.slot, [])
            if not self.catalog.slots[change.slot].is_closed:
                mentions[change.slot] = [item for item in named if item.value not in taken]
        run.memory = remember(run.memory, changes, mentions, window.number)


def _groups(readings: Sequence[Reading], most: int) -> Iterator[list[int]]:
    """Indices of windows of similar length, with about `most` questions in a group."""
    group: list[int] = []
    count = 0
    asked = (index for index, (_, questions) in enumerate(readings) if questions)
    for index in sorted(asked, key=lambda index: len(readings[index][0])):
        group.append(index)
        count += len(readings[index][1])
        if count >= most:
            yield group
            group, count = [], 0
    if group:
        yield group
