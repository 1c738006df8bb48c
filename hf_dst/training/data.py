"""The dialogues and the schema that a run trains and validates on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hf_dst.core.errors import DSTError
from hf_dst.core.schema import Schema
from hf_dst.corpora.holdout import dialogues_without, find_domain, schema_without
from hf_dst.corpora.identify import identify_corpus
from hf_dst.corpora.multiwoz.about import DATASET_NAME as DEFAULT_DATA
from hf_dst.corpora.ontology import pruned, thinned, with_training_values
from hf_dst.data.labeled import check_exists, checksum, load_labeled, read_split
from hf_dst.data.splits import DialogueSource, dataset_folder, name_of
from hf_dst.formats.schemas import SchemaLike, load_schema
from hf_dst.sources.base import Sample
from hf_dst.training.generated import generate_for_run
from hf_dst.training.mixture import WeightedSource, check_many_schemas, open_sources
from hf_dst.training.recipe import Recipe
from hf_dst.training.splits import Dialogues, fixed_sample, own_splits, read_validation


@dataclass(frozen=True)
class TrainingData:
    """Everything that a run reads.

    Attributes:
        train: The dialogues of the dataset folder, or the user's own.
        validation: The dialogues that choose the weights.
        schema: The schema to train under and to save, with any values learned from `train`.
        given_schema: The user's own schema as they gave it. None if the data came with its schema.
        validation_kind: Where `validation` came from: it was `given`, `set aside` from the
            training dialogues or `generated`, or it is the `training` dialogues themselves.
        generated: The simulator's dialogues for all epochs.
        sources: More corpora to train on, each under its own schemas.
        held_out: The sources' dialogues to validate on, when there is no other data.
        corpus: The name and credit of the public corpus that `train` is, if it is one.
    """

    train: Dialogues
    validation: Dialogues
    schema: Schema
    given_schema: Schema | None = None
    validation_kind: str = "given"
    generated: Dialogues = ()
    sources: Sequence[WeightedSource] = ()
    held_out: Sequence[Sample] = ()
    corpus: Mapping[str, Any] | None = None

    @property
    def is_own(self) -> bool:
        """Whether the schema is the user's own."""
        return self.given_schema is not None

    @property
    def validation_samples(self) -> list[Sample]:
        """Every dialogue to validate on, with the schema to track it under."""
        return [*((self.schema, labeled) for labeled in self.validation), *self.held_out]

    @property
    def learned_values(self) -> dict[str, list[str]]:
        """By slot key, the known values that the labels added to the user's schema."""
        given = {slot.key: slot.spellings for slot in (self.given_schema or self.schema).slots}
        added = {
            slot.key: [value for value in slot.values if value.lower() not in given[slot.key]]
            for slot in self.schema.slots
        }
        return {key: values for key, values in added.items() if values}

    def checksums(self) -> dict[str, str]:
        """A checksum of each part, so that a run is resumed only on the same data."""
        return {
            "train": checksum(self.train),
            "validation": checksum([labeled for _, labeled in self.validation_samples]),
            **({"generated": checksum(self.generated)} if self.generated else {}),
            **{source.name: source.checksum for source in self.sources},
        }

    def describe(self) -> str:
        """How many dialogues there are to train on, in words."""
        labelled = len(self.train) + sum(len(one.source) for one in self.sources)
        counts = {"labelled": labelled, "generated": len(self.generated)}
        parts = [f"{count:,} {kind}" for kind, count in counts.items() if count]
        return f"{' and '.join(parts) or 'no'} dialogues"


def _only_sources(recipe: Recipe) -> TrainingData:
    """The data of a run that has only its sources. It saves the first validation schema."""
    sources = open_sources(recipe)
    held_out = [sample for one in sources for sample in one.source.validation()]
    if not held_out:
        raise DSTError("no source has dialogues to validate on; add one that has, or pass --data")
    dialogues = [labeled for _, labeled in held_out]
    chosen = {one.id for one in fixed_sample(dialogues, recipe.validation_dialogues)}
    held_out = [sample for sample in held_out if sample[1].id in chosen]
    return TrainingData([], [], held_out[0][0], sources=sources, held_out=held_out)


def _only_schema(schema: Schema, validation: DialogueSource | None) -> TrainingData:
    """The data of a user who has no training dialogues, before any are generated."""
    if validation is None:
        return TrainingData([], [], schema, schema, "generated")
    return TrainingData([], read_validation(validation, schema), schema, schema)


def _read(
    recipe: Recipe,
    source: DialogueSource,
    schema: SchemaLike | None,
    validation: DialogueSource | None,
) -> TrainingData:
    """A dataset folder brings its schema and spans. Other data is checked, and gets its spans."""
    check_exists(source)
    if folder := dataset_folder(source):
        if schema is not None or validation is not None:
            remedy = "leave out --schema, --validation"
            raise DSTError(f"{folder}: has its own schema and splits; {remedy}")
        labeled, corpus = load_labeled(folder, "train"), identify_corpus(folder)
        assert labeled.schema is not None
        split = read_split(folder, recipe.validation_split)
        return TrainingData(labeled.dialogues, split, labeled.schema, corpus=corpus)
    if schema is None:
        raise DSTError(
            f"{name_of(source)}: has no schema; pass --schema, which `hf-dst data schema` can draft"
        )
    given = load_schema(schema)
    train, held_back, kind = own_splits(source, given, validation, recipe.validation_split)
    return TrainingData(train, held_back, given, given, kind)


def _without_domain(data: TrainingData, name: str) -> TrainingData:
    domain = find_domain(data.schema, name)
    train, validation = (
        split and dialogues_without(split, domain) for split in (data.train, data.validation)
    )
    schema = schema_without(data.schema, domain)
    given = schema if data.is_own else None
    return replace(data, train=train, validation=validation, schema=schema, given_schema=given)


def _with_known_values(recipe: Recipe, schema: Schema, data: TrainingData) -> Schema:
    """The schema with the training labels' values. Pruning never drops one that the user listed."""
    if not recipe.learn_values:
        return schema
    known = with_training_values(schema, data.train)
    if not recipe.prune_values:
        return known
    listed = {slot.key: slot.values for slot in schema.slots} if data.is_own else {}
    return pruned(known, data.train).with_values(listed)


def prepare_data(recipe: Recipe, data: TrainingData) -> TrainingData:
    """Apply a recipe to data that has been read: its subsets, known values and extra dialogues."""
    if recipe.narrow_schemas:
        check_many_schemas(recipe, "narrow_schemas")
    if recipe.hold_out:
        data = _without_domain(data, recipe.hold_out)
    train = fixed_sample(data.train, recipe.train_dialogues)
    schema, needs_validation = data.given_schema or data.schema, data.validation_kind == "generated"
    generated, validation = generate_for_run(recipe, schema, train, needs_validation)
    data = replace(
        data,
        train=train,
        validation=validation or fixed_sample(data.validation, recipe.validation_dialogues),
        generated=generated,
        sources=open_sources(recipe),
    )
    return replace(data, schema=thinned(_with_known_values(recipe, schema, data), recipe.ontology))


def load_data(
    recipe: Recipe,
    source: DialogueSource | None,
    schema: SchemaLike | None = None,
    validation: DialogueSource | None = None,
) -> TrainingData:
    """Read and prepare a run's data.

    With a schema and no source, the dialogues are generated. With neither, they come from the
    recipe's sources, or else from the default dataset folder.
    """
    if source is None and schema is not None:
        return prepare_data(recipe, _only_schema(load_schema(schema), validation))
    if source is None and recipe.sources:
        if validation is not None or recipe.distill_into:
            raise DSTError("--validation and --distill-into need a schema; pass --schema")
        return _only_sources(recipe)
    data = _read(recipe, DEFAULT_DATA if source is None else source, schema, validation)
    if not data.train:
        raise DSTError(f"{name_of(source or DEFAULT_DATA)}: has no dialogues to train on; add some")
    return prepare_data(recipe, data)
