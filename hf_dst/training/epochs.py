"""Make each epoch's training examples from a run's dialogues and its sources."""

import random
from dataclasses import replace

import torch

from hf_dst.augmentation.mix import augment
from hf_dst.augmentation.narrowing import under_narrower_schemas
from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.corpora.rewrites import augments, chosen_rewrites
from hf_dst.models.base import SchemaModel, Tensors
from hf_dst.models.processing import Example, Processor
from hf_dst.sources.base import Sample
from hf_dst.training.data import TrainingData
from hf_dst.training.generated import for_epoch
from hf_dst.training.mixture import with_distractors
from hf_dst.training.recipe import Recipe


class Epochs:
    """Holds one epoch's `examples`, and the encoded `schemas` that their numbers refer to."""

    def __init__(self, model: SchemaModel, data: TrainingData, recipe: Recipe) -> None:
        self._model, self._data, self._recipe = model, data, recipe
        self.processor: Processor = model.processor()
        self.examples: list[Example] = []
        self.schemas: list[Tensors] = []
        self._epoch = -1
        self._rewrites = chosen_rewrites(dict(recipe))
        self._augments = augments(dict(recipe))

    @property
    def vary(self) -> bool:
        """Whether each epoch has examples of its own."""
        data = self._data
        return bool(self._augments or self._recipe.narrow_schemas or data.sources or data.generated)

    @torch.no_grad()
    def _encode(self, processor: Processor) -> int:
        """Encode a processor's schema, and return its number."""
        inputs = self._model.tensors(processor.schema_inputs())
        self.schemas.append(self._model.eval().encode_schema(**inputs))
        return len(self.schemas) - 1

    def _narrow(
        self, dialogues: list[LabeledDialogue], seed: str
    ) -> tuple[list[LabeledDialogue], list[Sample]]:
        """Split dialogues into those that keep the whole schema and those with a narrower one."""
        recipe, rng = self._recipe, random.Random(f"narrow {seed}")
        whole: list[LabeledDialogue] = []
        chosen: list[LabeledDialogue] = []
        for labeled in dialogues:
            (chosen if rng.random() < recipe.narrow_schemas else whole).append(labeled)
        return whole, [*under_narrower_schemas(chosen, self._data.schema, recipe.batch_size, rng)]

    def draw(self, epoch: int) -> None:
        """Replace `examples` with those of this epoch, which depend on it and the seed alone."""
        if epoch == self._epoch or (self.examples and not self.vary):
            return
        recipe, data, seed = self._recipe, self._data, f"{self._recipe.seed} {epoch}"
        dialogues = data.train
        if self._augments:
            settings = (data.schema, recipe.augment, seed, self._rewrites, recipe.assign_values)
            dialogues = [augment(one, *settings) for one in dialogues]
        dialogues = [*dialogues, *for_epoch(data.generated, recipe, len(dialogues), epoch)]
        self._epoch, self.schemas = epoch, self.schemas[:1]
        if not self.schemas:
            self._encode(self.processor)
        dialogues, narrowed = self._narrow(dialogues, seed)
        self.examples = self.processor.training_examples(dialogues)
        samples = [sample for source in data.sources for sample in source.draw(recipe.seed, epoch)]
        samples = with_distractors(samples, recipe.distractors, random.Random(seed))
        encoded: dict[str, tuple[int, Processor]] = {}
        for schema, labeled in (*narrowed, *samples):
            if self.processor.mixes_schemas:
                self.examples += self.processor.with_schema(schema).training_examples([labeled])
                continue
            if (fingerprint := schema.fingerprint) not in encoded:
                processor = self.processor.with_schema(schema)
                encoded[fingerprint] = self._encode(processor), processor
            number, processor = encoded[fingerprint]
            examples = processor.training_examples([labeled])
            self.examples += [replace(example, schema=number) for example in examples]
