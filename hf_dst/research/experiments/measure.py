"""Score one run of a study: a tracker or the gold spans, followed by an optional normaliser."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hf_dst.core.prediction import Prediction
from hf_dst.core.schema import SCHEMA_FILE
from hf_dst.corpora.ontology import thinned
from hf_dst.data.labeled import read_split
from hf_dst.formats.schemas import load_schema
from hf_dst.research.experiments.entries import FUZZY, NO_NORMALIZER, Run
from hf_dst.research.experiments.matching import FuzzyMatcher
from hf_dst.scoring.protocols import ScoringProtocol
from hf_dst.scoring.score import RESAMPLES, score
from hf_dst.tracking.evaluation import oracle_spans, predict
from hf_dst.tracking.normalizer import Normalizer
from hf_dst.tracking.tracker import Tracker
from hf_dst.values.types import value_type

Matcher = Normalizer | FuzzyMatcher | None

_GRID_FIGURES = ("protocol", "joint_goal_accuracy", "slot_f1", "baseline", "accuracy")


def _values(matcher: Matcher, pairs: list[tuple[str, str]]) -> list[str]:
    return matcher.many(pairs) if matcher else [text for _, text in pairs]


def normalized(predictions: Sequence[Prediction], matcher: Matcher) -> list[Prediction]:
    """Normalise predicted states afterwards, which gives the same states as normalising live."""
    values = iter(_values(matcher, [pair for p in predictions for pair in p.state.items()]))
    return [Prediction(p.id, p.turn, {s: next(values) for s in p.state}, []) for p in predictions]


def headline(figures: dict[str, Any]) -> float:
    """Return a result's main figure: accuracy on gold spans, or else joint goal accuracy."""
    return figures["accuracy" if "accuracy" in figures else "joint_goal_accuracy"]


class Measurer:
    """Scores runs. A tracker reads each split only once, however many normalisers follow it.

    Args:
        data: The dataset folder.
        models: The folder that holds each trained model under its name.
    """

    def __init__(self, data: Path, models: Path) -> None:
        self._models = models
        self._schema = load_schema(data / SCHEMA_FILE)
        self._split = cache(lambda name: read_split(data, name))
        self._tracked: Callable[[str | None, str], list[Prediction]] = cache(self._track)

    def _track(self, name: str, split: str) -> list[Prediction]:
        tracker = Tracker.from_pretrained(self._models / name, normalizer=False)
        return predict(tracker, self._split(split))

    def _matcher(self, run: Run, share: float) -> Matcher:
        if run.normalizer == NO_NORMALIZER:
            return None
        schema = thinned(self._schema, share)
        if run.normalizer == FUZZY:
            return FuzzyMatcher(schema)
        folder = self._models / str(run.normalizer_at(share))
        return Normalizer.from_pretrained(folder, schema=schema)

    def _span_accuracy(self, matcher: Matcher, split: str) -> dict[str, Any]:
        """Score the values given to gold spans. Booleans are left out, as they have no span."""
        dialogues = self._split(split)
        said = oracle_spans(dialogues, self._schema)
        booleans = {slot.key for slot in self._schema.slots if value_type(slot.type).is_boolean}
        spans = [span for item in dialogues for label in item.labels for span in label.spans]
        spans = [span for span in spans if span in said and span.slot not in booleans]
        values = _values(matcher, [(span.slot, said[span]) for span in spans])
        credits = defaultdict(list)
        for span, value in zip(spans, values, strict=True):
            credit = ScoringProtocol().credit(value.lower(), str(span.value).lower(), closed=True)
            credits[span.kind].append(credit)

        def figures(found: list[float]) -> dict[str, Any]:
            return {"spans": len(found), "accuracy": 100 * sum(found) / max(len(found), 1)}

        whole = figures([credit for found in credits.values() for credit in found])
        return whole | {"by_kind": {kind: figures(found) for kind, found in credits.items()}}

    def _figures(self, run: Run, matcher: Matcher, split: str, resamples: int) -> dict[str, Any]:
        if run.oracle_spans:
            return self._span_accuracy(matcher, split)
        predictions = normalized(self._tracked(run.tracker, split), matcher)
        return score(predictions, self._split(split), schema=self._schema, resamples=resamples)

    def _sweep(
        self, run: Run, share: float, thresholds: list[float], split: str, is_brief: bool
    ) -> list[dict[str, Any]]:
        """Score each threshold at one share of the ontology. `is_brief` skips the intervals."""
        matcher = self._matcher(run, share)
        cells = []
        for threshold in thresholds or [matcher.threshold if matcher else 1.0]:
            if matcher:
                matcher.threshold = threshold
            figures = self._figures(run, matcher, split, 0 if is_brief else RESAMPLES)
            if is_brief:
                figures = {key: figures[key] for key in _GRID_FIGURES if key in figures}
            cells.append({"threshold": threshold if matcher else None, "ontology": share} | figures)
        return cells

    def __call__(self, run: Run) -> dict[str, Any]:
        """Return a run's `cells` on its split, and the thresholds `tried` on validation."""
        tried, thresholds = [], run.threshold
        if run.choose_threshold:
            tried = self._sweep(run, run.ontology[0], run.choose_threshold, "validation", True)
            thresholds = [max(tried, key=headline)["threshold"]]
        sweeps = (self._sweep(run, s, thresholds, run.split, run.is_grid) for s in run.ontology)
        return {"cells": [cell for sweep in sweeps for cell in sweep], "tried": tried}
