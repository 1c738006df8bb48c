"""Short trainings that show what each source, and a teacher, is worth to the general model.

Two runs start from the encoder: one on the written corpus, and one on all the public corpora. Every
other run continues the first on written dialogues and as many turns of one source. The run that
continues with the written corpus alone is their control.
"""

import hashlib
import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from hf_dst.models.base import SchemaModel, TrackerModel
from hf_dst.research.experiments.any_schema.services import validation_services
from hf_dst.scoring.score import score
from hf_dst.sources.base import Sample, TrainingSource
from hf_dst.tracking.backends import load_model
from hf_dst.tracking.locations import model_location
from hf_dst.tracking.tracker import Tracker
from hf_dst.training.checkpoint import Progress
from hf_dst.training.data import TrainingData, load_data
from hf_dst.training.generated import labelled_by
from hf_dst.training.loop import Loop
from hf_dst.training.mixture import WeightedSource
from hf_dst.training.processes import accelerated
from hf_dst.training.recipe import Recipe
from hf_dst.training.starting import create_model, with_typed_options
from hf_dst.training.validation import predict_samples

START, PUBLIC, CONTROL, TEACHER = "written-start", "public-start", "written", "teacher"
_OWN = ("written", "simulated")
_SERVICE_DIALOGUES = 30
_FIGURES = ("dialogues", "turns", "joint_goal_accuracy", "slot_f1", "intervals", "baseline")


class _Drawn(TrainingSource):
    """Dialogues that have been drawn already."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        self._samples = list(samples)

    def __len__(self) -> int:
        return len(self._samples)

    def sample(self, index: int, rng: random.Random) -> Sample:
        return self._samples[index]


def runs_of(recipe: Recipe) -> list[str]:
    """The names of all runs, with the one that the others continue first."""
    return [START, PUBLIC, *recipe.sources, TEACHER]


def draw_turns(source: TrainingSource, turns: int, seed: str) -> Iterator[Sample]:
    """Yield random dialogues until they have so many turns, since their lengths differ widely."""
    rng = random.Random(seed)
    while turns > 0:
        sample = source.sample(rng.randrange(len(source)), rng)
        turns -= len(sample[1].labels)
        yield sample


def _seen_services(root: Path) -> list[Sample]:
    """Validation dialogues of SGD with none of the unseen services that the results report on."""
    dev, _, dialogues = validation_services(root, _SERVICE_DIALOGUES, unseen=False)
    return [(schema, one) for schema, group in dev.parts(dialogues) for one in group]


class Ablation:
    """Trains and scores the runs, which are named after a source or by one of the constants above.

    Args:
        recipe: Gives the sources, the encoder and the optimiser's settings.
        work: Keeps the model that the other runs continue, so that processes can share it.
        start_turns: How many turns a run from the encoder trains on.
        added_turns: How many turns a continued run takes from each of its two sources.
        teacher: The model whose labels replace the corpus's own in the run `teacher`.
    """

    def __init__(
        self, recipe: Recipe, work: Path, start_turns: int, added_turns: int, teacher: str
    ) -> None:
        self._recipe, self._work, self._teacher = with_typed_options(recipe), work, teacher
        self._start_turns, self._added_turns = start_turns, added_turns
        self._data = load_data(self._recipe, None)
        self._sources = {one.name: one.source for one in self._data.sources}

    @cached_property
    def _validation(self) -> dict[str, Sequence[Sample]]:
        sets = {"written": self._data.held_out}
        if "sgd" in self._sources:
            sets["sgd"] = _seen_services(
                Path(self._recipe.corpora, self._recipe.sources["sgd"].path)
            )
        return sets

    def _train(self, samples: Iterable[Sample], start: Path | None = None) -> SchemaModel:
        recipe = self._recipe.model_copy(update={"epochs": 1, "checkpoint": start and str(start)})
        drawn = WeightedSource("drawn", _Drawn(samples), 1)
        data = TrainingData([], [], self._data.schema, sources=[drawn])
        with accelerated(recipe, self._work) as accelerator:
            model = create_model(recipe, data)
            loop = Loop(model, data, recipe, accelerator, self._work, Progress({}))
            for batches in loop.plan(0):
                loop.update(batches)
        return loop.model

    @cached_property
    def _start(self) -> Path:
        """The folder of the run that others continue. Other settings get another folder."""
        settings = (self._recipe.model_dump(), self._start_turns, self._data.checksums())
        name = f"{START}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:12]}"
        if not (folder := self._work / name).exists():
            samples = draw_turns(self._sources["written"], self._start_turns, "start")
            self._train(samples).save_pretrained(folder)
        return folder

    def _relabelled(self, samples: Iterable[Sample]) -> Iterator[Sample]:
        model = load_model(model_location(self._teacher), "cpu")
        assert isinstance(model, TrackerModel)
        for schema, labeled in samples:
            yield from ((schema, one) for one in labelled_by(Tracker(model, schema), [labeled]))

    def _model(self, run: str) -> SchemaModel:
        if run == START:
            return load_model(str(self._start), "cpu")
        if run == PUBLIC:
            public = [source for name, source in self._sources.items() if name not in _OWN]
            turns = self._start_turns // len(public)
            return self._train(
                one for source in public for one in draw_turns(source, turns, "start")
            )
        source = self._sources[CONTROL if run == TEACHER else run]
        added = draw_turns(source, self._added_turns, "added")
        shared = draw_turns(self._sources["written"], self._added_turns, "shared")
        samples = [*shared, *(self._relabelled(added) if run == TEACHER else added)]
        return self._train(samples, self._start)

    def measure(self, run: str) -> dict[str, Any]:
        """Train one run, and return its record."""
        model, scores = self._model(run), {}
        for name, samples in self._validation.items():
            scored = score(predict_samples(model, samples), [labeled for _, labeled in samples])
            scores[name] = {figure: scored[figure] for figure in _FIGURES}
        return {
            "recipe": self._recipe.model_dump(exclude={"corpora"}),
            "start_turns": self._start_turns,
            "added_turns": 0 if run in (START, PUBLIC) else self._added_turns,
            "teacher": self._teacher if run == TEACHER else None,
            "protocol": "strict",
            "scores": scores,
        }
