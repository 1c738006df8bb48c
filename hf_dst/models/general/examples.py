"""Make the general model's training examples from a labelled dialogue.

Each turn is seen with the state that the labels give for the turn before (teacher forcing), now and
then with a mistake in it. An example asks about every slot that changes, and about a few unchanged
ones as hard negatives.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from hf_dst.core.dialogue import LabeledDialogue, Support, TurnLabel
from hf_dst.core.prediction import Change, Item
from hf_dst.core.state import DONTCARE, ITEM_SEPARATOR, alternatives, domain_of
from hf_dst.models.general.batching import batch_inputs, padded
from hf_dst.models.general.decoding import listed_mentions
from hf_dst.models.general.memory import list_change, remember
from hf_dst.models.general.mistakes import MistakeMaker
from hf_dst.models.general.questions import Question, QuestionBuilder, held_items
from hf_dst.models.general.targets import SlotTargets, difficulty, intent_targets
from hf_dst.models.general.window import Window
from hf_dst.models.processing import IGNORED, Example, Memory
from hf_dst.models.tokens import Arrays

if TYPE_CHECKING:
    from hf_dst.models.general.processing import GeneralProcessor

_RIVALS_OF_KEPT_INTENT, _RIVALS_OF_NEW_INTENT = 2, 5
_CLAIMING_SLOTS = 2  # unchanged slots that are asked about because the window names their value
_WRONG_LAST_INTENT = 0.4  # how often the last intent is replaced, as a mistake would leave it
_UNRELATED_DOMAIN = 0.1  # how often a domain that the turn is not about is asked

Asked = list[tuple[Question, Arrays]]


@dataclass(frozen=True, kw_only=True)
class WindowExample(Example):
    window: Window
    asked: Asked

    @property
    def size(self) -> tuple[int, int]:
        return 1, max(len(question.features) for question, _ in self.asked)


def collate(examples: Sequence[WindowExample], question_tokens: int) -> Arrays:
    readings = [(one.window, [question for question, _ in one.asked]) for one in examples]
    batch = batch_inputs(readings, question_tokens)
    targets = [targets for one in examples for _, targets in one.asked]
    for name, first in targets[0].items():
        arrays = [one[name] for one in targets]
        batch[name] = (padded(arrays, IGNORED) if first.ndim else np.stack(arrays)).astype(np.int64)
    return batch


def _mentions(labeled: LabeledDialogue) -> Iterator[Support]:
    """The marked mentions, and where none are marked, the words that a later turn takes up."""
    for number, label in enumerate(labeled.labels):
        yield from label.offers
        if not label.marks_offers:
            yield from (one for one in label.spans if one.evidence and one.evidence.turn < number)


class ExampleMaker:
    """Makes the examples of one dialogue."""

    def __init__(self, processor: "GeneralProcessor", labeled: LabeledDialogue) -> None:
        self._processor, self._catalog, self._labeled = processor, processor.catalog, labeled
        self._rng = random.Random(f"{labeled.id} {labeled.dialogue.turns}")
        self._with_mistake = MistakeMaker(self._catalog, labeled.labels, self._rng)
        self._mentions: dict[int, list[Support]] = defaultdict(list)
        for support in _mentions(labeled):
            if support.evidence and support.value and support.slot in self._catalog.slots:
                self._mentions[support.evidence.turn].append(support)

    def __iter__(self) -> Iterator[WindowExample]:
        memory, turns = Memory(), self._labeled.dialogue.turns
        for number, (turn, label) in enumerate(zip(turns, self._labeled.labels, strict=True)):
            for key, value in label.assigned.items():
                memory = self._processor.assign(memory, key, value)
            memory = replace(memory, turns=number, history=turns[max(0, number - 1) : number])
            windows = list(self._processor.windows(memory, turn))
            waiting = list(label.spans)
            for window in windows:
                is_last = window is windows[-1]
                due = [
                    one
                    for one in waiting
                    if is_last or (window.has_user_text and window.locate(one.evidence))
                ]
                waiting = [one for one in waiting if one not in due]
                seen, updates = memory, due
                if self._rng.random() < self._processor.config["mistake_rate"]:
                    seen, updates = self._with_mistake(window, memory, label, due)
                builder = self._processor.question_builder(window, seen)
                asked = self._slots(builder, label, updates)
                asked += self._intents(builder, label) * is_last
                if asked:
                    yield WindowExample([], {}, window=window, asked=asked)
                memory = self._advance(window, memory, due, label)
            memory = replace(memory, intent=label.intent or memory.intent)

    def _focus(self, memory: Memory, label: TurnLabel) -> str:
        """The domain that the turn is about."""
        catalog = self._catalog
        named = [*(domain_of(one.slot) for one in label.spans), *label.domains]
        known = [catalog.domain_of(label.intent), *named, catalog.domain_of(memory.intent)]
        found = next((domain for domain in known if domain in catalog.domains), None)
        return found or self._rng.choice(list(catalog.domains))

    def _slots(self, builder: QuestionBuilder, label: TurnLabel, supports: list[Support]) -> Asked:
        catalog, memory, rng = self._catalog, builder.memory, self._rng
        focus = self._focus(memory, label)
        domains = [focus, *(domain_of(one.slot) for one in supports)]
        domains += filter(None, [catalog.domain_of(memory.intent)])
        if rng.random() < _UNRELATED_DOMAIN:
            domains.append(rng.choice(list(catalog.domains)))
        changed = [catalog.slots[key] for key in dict.fromkeys(one.slot for one in supports)]
        answered: Asked = []
        others: Asked = []
        for domain in dict.fromkeys(domains):
            rivals = self._processor.likely_slots(domain, builder.window)
            missed = [one for one in changed if one.slot.domain == domain and one not in rivals]
            for entry in [*rivals, *missed]:
                question = builder.about_slot(entry, rivals, domain == focus)
                own = [one for one in supports if one.slot == entry.key]
                held = memory.state.get(entry.key)
                targets = SlotTargets(builder.window, question, label)(own, held)
                (answered if targets["answered"] else others).append((question, targets))
        others.sort(key=lambda pair: -difficulty(pair[0], changed, rng))
        count = self._processor.config["negative_slots"]
        claiming = [pair for pair in others[count:] if (pair[1]["claims"] == 1).any()]
        return answered + others[:count] + claiming[:_CLAIMING_SLOTS]

    def _intents(self, builder: QuestionBuilder, label: TurnLabel) -> Asked:
        """The turn's intent, the last one, and rivals that share words with the window."""
        catalog, memory, rng = self._catalog, builder.memory, self._rng
        if label.intent is None:
            return []
        if label.intent == memory.intent:
            if rng.random() > self._processor.config["kept_intent_rate"]:
                return []
            if len(label.spans) > 1 and rng.random() < _WRONG_LAST_INTENT:
                domain = catalog.domain_of(label.intent)
                foreign = [key for key, one in catalog.intents.items() if one.domain != domain]
                # After such a mistake the right domain would have no values to give it away.
                memory = replace(memory, intent=rng.choice([None, *foreign]), state={})
                builder = self._processor.question_builder(builder.window, memory)
        keys = [key for key in (label.intent, memory.intent) if key in catalog.intents]
        rivals = sorted(
            (key for key in catalog.intents if key not in keys),
            key=lambda key: (
                -len(catalog.intents[key].words & builder.window.all_stems) - 2 * rng.random()
            ),
        )
        count = _RIVALS_OF_KEPT_INTENT if label.intent == memory.intent else _RIVALS_OF_NEW_INTENT
        keys = list(dict.fromkeys([*keys, *rivals]))[: 1 + count]
        questions = (builder.about_intent(catalog.intents[key]) for key in keys)
        return [(question, intent_targets(question, label.intent)) for question in questions]

    def _advance(
        self, window: Window, memory: Memory, supports: list[Support], label: TurnLabel
    ) -> Memory:
        """Return the memory after the window, as the labels have it."""
        slots = self._catalog.slots
        for support in supports:
            value = support.value and alternatives(support.value)[0]
            change = Change(support.slot, value, 1.0, support.evidence)
            if slots[support.slot].slot.multiple and value not in (None, DONTCARE):
                held = held_items(memory, support.slot)
                items = [item for item in held if item.value not in (value, DONTCARE)]
                items += [] if support.removed else [Item(str(value), support.evidence)]
                change = list_change(support.slot, items, 1.0, support.evidence)
            memory = remember(memory, [change], {}, window.number)
        mentions = listed_mentions(window, self._catalog.domains[self._focus(memory, label)])
        for one in self._mentions[window.number]:
            entry = slots[one.slot]
            if not entry.is_closed and entry.slot.informable and window.locate(one.evidence):
                value = alternatives(str(one.value))[0]
                if value not in memory.state.get(one.slot, "").split(ITEM_SEPARATOR):
                    mentions.setdefault(one.slot, []).append(Item(value, one.evidence))
        return remember(memory, [], mentions, window.number)
