"""Train on MultiWOZ, with so few known values that a model has to read them from the text."""

import random
from dataclasses import replace
from pathlib import Path

from hf_dst.augmentation.narrowing import with_few_values
from hf_dst.core.dialogue import LabeledDialogue, Support
from hf_dst.core.schema import SCHEMA_FILE
from hf_dst.core.state import DONTCARE, domain_of
from hf_dst.data.labeled import read_split
from hf_dst.formats.schemas import load_schema
from hf_dst.sources.base import Credit, Sample, TrainingSource
from hf_dst.sources.labels import first_turns


class MultiwozSource(TrainingSource):
    """Dialogues from a dataset folder, each up to its first doubtful label.

    MultiWOZ's annotators often entered a value late, dropped one by accident or made one up.
    """

    credit = Credit(
        "MultiWOZ", "Budzianowski et al. 2018; Eric et al. 2019", "MIT", "labelled by people"
    )

    def __init__(self, path: Path) -> None:
        dialogues = read_split(Path(path), "train")
        self._schema = load_schema(Path(path, SCHEMA_FILE))
        self._slots = {slot.key: slot for slot in self._schema.slots}
        cut = (first_turns(labeled, self._trusted_turns(labeled)) for labeled in dialogues)
        self._dialogues = [one for one in cut if any(label.spans for label in one.labels)]

    def _doubtful_turn(self, labeled: LabeledDialogue, turn: int, span: Support) -> int | None:
        """Return the turn from which an update casts doubt on the labels, or None.

        That is its own turn if it has no support, or an earlier one that said the value without
        being labelled with it.
        """
        slot, value = self._slots[span.slot], span.value
        if value is None or "|" in value:
            return turn
        if span.evidence is None:
            return None if slot.closed or value == DONTCARE else turn
        for earlier in range(turn):
            is_said = f" {value} " in f" {labeled.dialogue.turns[earlier].user} " and len(value) > 3
            is_marked = (span.evidence.turn, span.evidence.speaker) == (earlier, "user")
            if (is_said or is_marked) and value not in labeled.labels[earlier].state.values():
                return earlier
        return None

    def _trusted_turns(self, labeled: LabeledDialogue) -> int:
        spans = ((turn, span) for turn, label in enumerate(labeled.labels) for span in label.spans)
        doubts = (self._doubtful_turn(labeled, *update) for update in spans)
        return min((turn for turn in doubts if turn is not None), default=len(labeled.labels))

    def __len__(self) -> int:
        return len(self._dialogues)

    def sample(self, index: int, rng: random.Random) -> Sample:
        labeled = self._dialogues[index]
        domains = {domain for label in labeled.labels for domain in label.domains}
        domains |= {domain_of(key) for key in labeled.labels[-1].state}
        schema = self._schema.only({*domains, rng.choice(self._schema.domains)})
        labels = []
        for label in labeled.labels:
            changed = {domain_of(span.slot) for span in label.spans}
            labels.append(replace(label, intent=changed.pop() if len(changed) == 1 else None))
        schema = schema.map_slots(lambda slot: with_few_values(slot, rng))
        return schema, replace(labeled, labels=tuple(labels))
