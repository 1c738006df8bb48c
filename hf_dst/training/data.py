"""The dialogues and the schema that a run trains on."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.errors import DSTError
from hf_dst.core.schema import Schema, SchemaLike, load_schema
from hf_dst.corpora.check import ready
from hf_dst.corpora.holdout import dialogues_without, find_domain, schema_without
from hf_dst.corpora.labeled import (
    check_exists,
    dataset_folder,
    load_labeled,
    placed_labeled,
    read_split,
)
from hf_dst.corpora.ontology import pruned, with_training_values
from hf_dst.corpora.readers import Source, name_of, opened
from hf_dst.corpora.sgd import Part, read_sgd
from hf_dst.spans.derive import with_spans
from hf_dst.training.recipe import Recipe

_VALIDATION_SHARE, _MOST_SET_ASIDE = 0.2, 500

Dialogues = list[LabeledDialogue]


@dataclass(frozen=True)
class TrainingData:
    train: Sequence[LabeledDialogue]
    validation: Sequence[LabeledDialogue]
    schema: Schema
    is_own: bool = False  # and not the MultiWOZ that `hf-dst data` builds
    sgd: Sequence[Part] = ()  # more to train on, each part under its own schema

    @property
    def sgd_dialogues(self) -> Dialogues:
        return [labeled for _, dialogues in self.sgd for labeled in dialogues]


def _shuffled(dialogues: Dialogues) -> Dialogues:
    """The same order whatever the run's seed."""
    return sorted(dialogues, key=lambda dialogue: random.Random(dialogue.id).random())


def _sample(dialogues: Dialogues, size: int | None) -> Dialogues:
    return dialogues if size is None else _shuffled(dialogues)[:size]


def _own_splits(
    recipe: Recipe, source: Source, schema: Schema, validation: Source | None
) -> tuple[Dialogues, Dialogues]:
    held = opened(source)
    splits = list(held) if isinstance(held, Mapping) else []
    train = ready(placed_labeled(source, "train" if splits else None, schema), schema)
    if validation is not None:
        return train, ready(placed_labeled(validation, None, schema, "validation"), schema)
    if recipe.validation_split == "train":
        return train, train
    if recipe.validation_split in splits or recipe.validation_split != "validation":
        return train, ready(placed_labeled(source, recipe.validation_split, schema), schema)
    if len(train) < 2:
        raise DSTError(f"{name_of(source)}: has one dialogue; label more, to validate on some")
    size = min(_MOST_SET_ASIDE, max(1, round(_VALIDATION_SHARE * len(train))))
    train = _shuffled(train)
    return train[:-size], train[-size:]


def _sgd_parts(recipe: Recipe) -> list[Part]:
    """Their open slots get no known values, so the model learns to do without."""
    if recipe.sgd is None:
        return []
    if recipe.method != "streaming":
        raise DSTError(f"{recipe.method} trains on one schema; leave out sgd, or use streaming")
    if recipe.hold_out:
        raise DSTError("SGD's services overlap other domains; leave out sgd or hold_out")
    split = read_sgd(recipe.sgd, "train")
    chosen = _sample(split.dialogues, recipe.sgd_dialogues)
    return split.parts(with_spans(labeled, split.schema) for labeled in chosen)


def load_data(
    recipe: Recipe,
    source: Source,
    schema: SchemaLike | None = None,
    validation: Source | None = None,
) -> TrainingData:
    """A dataset folder brings its schema and spans. Other data is checked, and gets its spans."""
    check_exists(source)
    folder = dataset_folder(source)
    if folder and (schema is not None or validation is not None):
        raise DSTError(f"{folder}: has its own schema and splits; leave out --schema, --validation")
    if folder:
        labeled = load_labeled(folder, "train")
        assert labeled.schema is not None
        slots, train = labeled.schema, labeled.dialogues
        held_back = read_split(folder, recipe.validation_split)
    elif schema is None:
        raise DSTError(
            f"{name_of(source)}: has no schema; pass --schema, which `hf-dst data schema` can draft"
        )
    else:
        slots = load_schema(schema)
        train, held_back = _own_splits(recipe, source, slots, validation)
    if recipe.hold_out:
        domain = find_domain(slots, recipe.hold_out)
        train, held_back = (dialogues_without(split, domain) for split in (train, held_back))
        slots = schema_without(slots, domain)
    train = _sample(train, recipe.train_dialogues)
    held_back = _sample(held_back, recipe.validation_dialogues)
    known = with_training_values(slots, train)
    if recipe.prune_values:  # what the user listed is no slip
        listed = {} if folder else {slot.key: slot.values for slot in slots.slots}
        known = pruned(known, train).with_values(listed)
    return TrainingData(train, held_back, known, is_own=folder is None, sgd=_sgd_parts(recipe))
