"""The domains on which learning curves are measured, each with its schema and its protocol."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import or_
from pathlib import Path
from typing import Any

from hf_dst.core.dialogue import Dialogue, LabeledDialogue, TurnLabel
from hf_dst.core.errors import DSTError
from hf_dst.core.schema import Schema
from hf_dst.corpora.folders import CorpusFolder
from hf_dst.corpora.sgd import read_sgd
from hf_dst.data.labeled import load_labeled
from hf_dst.formats.schemas import load_schema
from hf_dst.scoring.frames import score_frames
from hf_dst.scoring.score import score
from hf_dst.sources.hr_multiwoz import FOR_LEARNING_CURVES, read_turns
from hf_dst.tracking.evaluation import predict
from hf_dst.tracking.tracker import Tracker

SGD_SERVICES = ("Flights_3", "Hotels_4")  # of those outside SGD's training split, the two largest

Dialogues = Sequence[LabeledDialogue]


def _to_last_frame(labeled: LabeledDialogue, service: str) -> LabeledDialogue:
    """Drop the turns after a service's last frame. No tracker looks ahead, so no score changes."""
    framed = (number for number, one in enumerate(labeled.labels, 1) if service in one.domains)
    end = max(framed, default=0)
    return LabeledDialogue(Dialogue(labeled.id, labeled.dialogue.turns[:end]), labeled.labels[:end])


@dataclass(frozen=True)
class Domain:
    """Labelled dialogues in a domain that no shipped model has trained on.

    Attributes:
        schema: What a user would write for it.
        dialogues: Those to draw training dialogues from.
        test: Fixed test dialogues. Without any, the dialogues that are not drawn are the test.
        service: For SGD, the service whose frames are scored.
    """

    schema: Schema
    dialogues: Dialogues
    test: Dialogues = ()
    service: str | None = None

    def split(self, size: int, seed: int) -> tuple[Dialogues, Dialogues]:
        """Draw `size` training dialogues, and return them with the test dialogues."""
        shuffled = random.Random(seed).sample(self.dialogues, len(self.dialogues))
        train, test = shuffled[:size], self.test or shuffled[size:]
        if len(train) < size or not test:
            raise DSTError(f"has only {len(shuffled)} dialogues; choose smaller sizes")
        return train, test

    def score(self, model: str | Path, test: Dialogues) -> dict[str, Any]:
        """Score a model that is given this domain's schema, as its user would give it."""
        tracker = Tracker.from_pretrained(model, schema=self.schema)
        if self.service:
            test = [_to_last_frame(one, self.service) for one in test]
            return score_frames(predict(tracker, test), test, self.schema, [self.service])
        scores = score(predict(tracker, test), test, schema=self.schema)
        return {name: value for name, value in scores.items() if name != "by_domain"}


def as_row(labeled: LabeledDialogue) -> dict[str, Any]:
    """A dialogue with only its text and states, which is all that a user has to label."""
    pairs = zip(labeled.dialogue.turns, labeled.labels, strict=True)
    turns = [{"system": t.system, "user": t.user, "state": label.state} for t, label in pairs]
    return {"id": labeled.id, "turns": turns}


def example_domain(folder: Path) -> Domain:
    """A folder with `schema.yaml`, `train.csv` and `test.csv`, as `examples/pizza` is."""
    schema = load_schema(folder / "schema.yaml")
    train, test = (load_labeled(folder / name, schema=schema) for name in ("train.csv", "test.csv"))
    return Domain(schema, train.dialogues, test.dialogues)


def sgd_domain(path: Path, service: str) -> Domain:
    """The dialogues of SGD's validation split that use a service.

    The schema has every service that they use, since values carry over between services.
    """
    dev = read_sgd(path, "dev")
    dialogues = [one for one in dev.dialogues if service in dev.services[one.id]]
    schema = dev.schema.only({name for one in dialogues for name in dev.services[one.id]})
    return Domain(schema, dialogues, service=service)


def hr_domain(path: Path, name: str) -> Domain:
    """One form of HR-MultiWOZ. Its labels are values as they were said, so every slot is text."""
    folder = CorpusFolder(path, "HR-MultiWOZ")
    form = folder.json("template.json")[name]
    slots = {slot: {"description": entry[0]} for slot, entry in form.items()}
    dialogues = []
    for number, row in enumerate(folder.lines("sgd_dataset.jsonl")):
        if row["service"][0] == name:
            updates = ({f"{name}-{k}": str(v).strip() for k, v in u.items()} for u in row["state"])
            labels = tuple(TurnLabel(state) for state in accumulate(updates, or_))
            dialogues.append(LabeledDialogue(Dialogue(str(number), tuple(read_turns(row))), labels))
    return Domain(load_schema({"domains": {name: {"slots": slots}}}), dialogues)


def study_domains(example: Path, sgd: Path, hr_multiwoz: Path) -> dict[str, Callable[[], Domain]]:
    """For each domain of the study, a function that reads it. Only those that are run are read."""
    return {
        example.name: partial(example_domain, example),
        **{name: partial(hr_domain, hr_multiwoz, name) for name in FOR_LEARNING_CURVES},
        **{name.lower(): partial(sgd_domain, sgd, name) for name in SGD_SERVICES},
    }
