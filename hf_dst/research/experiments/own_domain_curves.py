"""Learning curves: what fine-tuning gains in a new domain, by how much data the user has.

A cell is one domain, one point of its curve and one seed. Each cell writes its own record, so the
study can be stopped and resumed, or run a few cells at a time.
"""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, NamedTuple

import torch

from hf_dst.cards.summary import read_summary
from hf_dst.core.errors import DSTError, located, suggest
from hf_dst.core.files import read_versioned
from hf_dst.core.outputs import write_json
from hf_dst.data.labeled import checksum
from hf_dst.registry.methods import default_model
from hf_dst.research.experiments.own_domain_data import Domain, as_row
from hf_dst.research.experiments.records import check_same
from hf_dst.tracking.tracker import Tracker
from hf_dst.training import provenance
from hf_dst.training.folder import STUDENT_FOLDER
from hf_dst.training.recipe import ADJUSTABLE, Recipe
from hf_dst.training.run import train
from hf_dst.training.starting import fine_tuning_recipe

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
START, GENERATED, DISTILLED = "0", "generated", "distilled"  # the other points are sizes
_TRAINING_FACTS = ("weights_sha256", "steps", "final_steps", "stopped", "comparison")


class Cell(NamedTuple):
    """One measurement of the study."""

    domain: str
    point: str
    seed: int

    @property
    def name(self) -> str:
        """The name of its record."""
        return f"{self.domain}-{self.point}-{self.seed}"


def read_cells(out: Path) -> dict[Cell, dict[str, Any]]:
    """The records of the cells that have been run into `out`."""
    paths = sorted(out.glob("records/*.json"))
    records = (read_versioned(path, FORMAT_VERSION, "experiment record") for path in paths)
    return {Cell(**record["cell"]): record for record in records}


def _chosen(what: str, wanted: Collection[str], known: Sequence[str]) -> list[str]:
    for name in wanted:
        if name not in known:
            raise DSTError(f"unknown {what} {name!r}; {suggest(name, known)}")
    return [name for name in known if name in wanted or not wanted]


@dataclass(frozen=True)
class LearningCurves:
    """The study.

    Attributes:
        domains: By name, a function that reads each domain. Only the first is distilled.
        model: The model to start from.
        student: The model that the largest size's tuned model is distilled into.
        sizes: The numbers of labelled dialogues. A seed's smaller sets lie within its larger.
        overrides: Changes to the fine-tuning recipe, such as `epochs=3`.
    """

    domains: Mapping[str, Callable[[], Domain]]
    model: str = field(default_factory=lambda: default_model(has_schema=True))
    student: str = field(default_factory=lambda: default_model(has_schema=False))
    sizes: Sequence[int] = (10, 50)
    overrides: Sequence[str] = ()

    def cells(
        self, domains: Collection[str], points: Collection[str], seeds: Sequence[int]
    ) -> Iterator[Cell]:
        """The cells of these domains and points, or of all where none are named."""
        names, known = list(self.domains), [START, GENERATED, *map(str, self.sizes), DISTILLED]
        chosen = _chosen("domain", domains, names), _chosen("point", points, known)
        for seed, domain, point in product(seeds, *chosen):
            if point != DISTILLED or domain == names[0]:
                yield Cell(domain, point, seed)

    def _recipe(self, cell: Cell) -> Recipe:
        """The study measures what generated data alone gains, so it keeps those weights."""
        fixed: dict[str, Any] = {"seed": cell.seed, "needs_real_validation": False}
        if cell.point == DISTILLED:
            fixed["distill_into"] = self.student
            return fine_tuning_recipe(self.model, self.overrides, **fixed)
        own = [one for one in self.overrides if not one.startswith("student.")]
        return fine_tuning_recipe(self.model, own, **fixed)

    def _settings(self, cell: Cell, fingerprint: str) -> dict[str, Any]:
        """All that a cell's result depends on, but for the code and the data."""
        settings: dict[str, Any] = {"model": fingerprint, "largest size": max(self.sizes)}
        if cell.point != START:
            ignored = {"checkpoint", *ADJUSTABLE} - {"distill_into", "student_overrides"}
            recipe = self._recipe(cell)
            settings["recipe"] = recipe.model_dump(exclude=ignored, exclude_defaults=True)
        return settings

    def _measure(self, cell: Cell, domain: Domain, start: Mapping[str, Any]) -> dict[str, Any]:
        """Every point of a domain and seed is scored on the same test dialogues.

        `start` is the record of the starting model on those, or is empty. A run that ends with
        that model's very weights has its scores.
        """
        pool, test = domain.split(max(self.sizes), cell.seed)
        facts = {"data_checksum": checksum(test)}
        if cell.point == START:
            return facts | {"scores": domain.score(self.model, test)}
        size = int(cell.point) if cell.point.isdecimal() else len(pool)
        rows = None if cell.point == GENERATED else list(map(as_row, pool[:size]))
        with TemporaryDirectory() as scratch:
            folder, began = Path(scratch), perf_counter()
            train(self._recipe(cell), rows, folder, domain.schema)
            timed: dict[str, Any] = {"seconds": round(perf_counter() - began, 1)}
            if cell.point == DISTILLED:
                timed["teacher_scores"] = domain.score(folder, test)
                folder /= STUDENT_FOLDER
            summary = read_summary(folder)
            training = {name: summary[name] for name in _TRAINING_FACTS if name in summary}
            same_weights = start.get("settings", {}).get("model") == summary["weights_sha256"]
            is_known = same_weights and start["data_checksum"] == facts["data_checksum"]
            scores = start["scores"] if is_known else domain.score(folder, test)
            return facts | timed | {"scores": scores, "training": training}

    def run(
        self,
        out: Path,
        domains: Collection[str] = (),
        points: Collection[str] = (),
        seeds: Sequence[int] = (0, 1, 2),
    ) -> None:
        """Write the records that `out` lacks. One of other settings is refused, never replaced."""
        cells, done = list(self.cells(domains, points, seeds)), read_cells(out)
        fingerprint = Tracker.from_pretrained(self.model).fingerprint
        for cell, record in done.items():
            check_same(out, cell.name, record["settings"], self._settings(cell, fingerprint))
        read = cache(lambda name: self.domains[name]())
        for cell in (one for one in cells if one not in done):
            logger.info("Cell %s begins", cell.name)
            device = torch.accelerator.current_accelerator(check_available=True)
            record = {
                "format_version": FORMAT_VERSION,
                "cell": cell._asdict(),
                "settings": self._settings(cell, fingerprint),
                "commit": provenance.commit(),
                "threads": torch.get_num_threads(),
                "hardware": provenance.hardware(device or torch.device("cpu"), 1),
            }
            with located(cell.domain):
                start = done.get(cell._replace(point=START), {})
                record |= self._measure(cell, read(cell.domain), start)
            write_json(out / "records" / f"{cell.name}.json", record)
