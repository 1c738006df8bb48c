"""Open the corpora that a recipe lists as sources, and draw each epoch's dialogues from them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hf_dst.core.errors import DSTError
from hf_dst.data.labeled import checksum
from hf_dst.registry.methods import get_method, registered_methods
from hf_dst.sources import open_source
from hf_dst.sources.base import Sample, TrainingSource
from hf_dst.sources.plain_sgd import PlainSgdSource
from hf_dst.training.recipe import Recipe
from hf_dst.training.splits import fixed_sample

_FINGERPRINTED = 200  # dialogues of a source, evenly spread, that stand for it in a checksum
_DISTRACTORS = 8  # at most, for one dialogue


@dataclass(frozen=True)
class WeightedSource:
    """A source of dialogues, with the number of passes that an epoch makes over it as `weight`."""

    name: str
    source: TrainingSource
    weight: float

    def draw(self, seed: int, epoch: int) -> Iterator[Sample]:
        """Yield an epoch's dialogues. All of the source's are drawn before any is drawn again."""
        size = len(self.source)
        first, last = (round(self.weight * size * number) for number in (epoch, epoch + 1))
        order: list[int] = []
        for count in range(first, last):
            passes, position = divmod(count, size)
            if not order or position == 0:
                order = random.Random(f"{self.name} {seed} {passes}").sample(range(size), size)
            yield self.source.sample(order[position], random.Random(f"{self.name} {seed} {count}"))

    @property
    def checksum(self) -> str:
        """A checksum of a spread of the source's dialogues, since reading all would be slow."""
        size = len(self.source)
        indices = range(0, size, max(1, size // _FINGERPRINTED))
        return checksum([self.source.sample(index, random.Random(0))[1] for index in indices])

    def to_dict(self) -> dict[str, Any]:
        """The source as a training summary lists it."""
        credit = asdict(self.source.credit)
        return {"name": self.name, "dialogues": len(self.source), "weight": self.weight, **credit}


def check_many_schemas(recipe: Recipe, setting: str) -> None:
    """Refuse a setting that needs several schemas, if the recipe's method trains on one."""
    if not get_method(recipe.method).model_class.trains_on_many_schemas:
        methods = registered_methods().values()
        fit = " or ".join(one.name for one in methods if one.model_class.trains_on_many_schemas)
        raise DSTError(f"{recipe.method} trains on one schema; leave out {setting}, or use {fit}")


def _check_sources_fit(recipe: Recipe) -> None:
    setting = "sources" if recipe.sources else "sgd"
    check_many_schemas(recipe, setting)
    if recipe.hold_out:
        raise DSTError(
            f"other corpora overlap the held-out domain; leave out {setting} or hold_out"
        )


def open_sources(recipe: Recipe) -> list[WeightedSource]:
    """Open the recipe's `sources`, and then the one that its older setting `sgd` names."""
    if recipe.sgd is None and not recipe.sources:
        return []
    _check_sources_fit(recipe)
    sources = []
    for name, given in recipe.sources.items():
        if given.weight:
            exists = Path(given.path).exists()
            path = Path(given.path) if exists else Path(recipe.corpora, given.path)
            if not path.exists():
                raise DSTError(
                    f"{path}: is missing; set corpora= or sources.{name}.path= to where it is, "
                    f"or train without it by sources.{name}.weight=0"
                )
            sources.append(WeightedSource(name, open_source(name, path), given.weight))
    if recipe.sgd is not None:
        source = PlainSgdSource(recipe.sgd, partial(fixed_sample, size=recipe.sgd_dialogues))
        sources.append(WeightedSource("sgd", source, recipe.sgd_weight))
    return sources


def with_distractors(samples: Sequence[Sample], rate: float, rng: random.Random) -> list[Sample]:
    """Add unrelated domains to a share of the schemas, so that the model learns to ignore them."""
    widened = []
    for schema, labeled in samples:
        if rng.random() < rate:
            for other, _ in rng.choices(samples, k=rng.randint(1, _DISTRACTORS)):
                if set(other.domains).isdisjoint(schema.domains):
                    schema = schema.merged(other)
        widened.append((schema, labeled))
    return widened
