"""Score a model on the domain that it was trained without, with and without modulation."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from hf_dst.cards.record import write_states
from hf_dst.core.dialogue import LabeledDialogue
from hf_dst.core.errors import DSTError
from hf_dst.core.outputs import staged
from hf_dst.core.prediction import AttendedPrediction, Prediction
from hf_dst.core.schema import Schema
from hf_dst.corpora.holdout import find_domain, schema_with, uses
from hf_dst.formats.dialogues import numbered
from hf_dst.models.domain_detector import DomainDetector
from hf_dst.research.experiments.zero_shot.plan import PAPER_BETA, PLAIN, SOURCES, HeldOutRun
from hf_dst.research.experiments.zero_shot.special_tokens import special_shares
from hf_dst.research.experiments.zero_shot.sweep import Sweep
from hf_dst.scoring.alignment import align, collect
from hf_dst.scoring.metrics import Counts, MetricCounter, empty_share, gain, intervals, metrics
from hf_dst.scoring.protocols import ScoringProtocol
from hf_dst.scoring.score import RESAMPLES
from hf_dst.tracking.backends import load_model
from hf_dst.tracking.tracker import Tracker
from hf_dst.training.splits import fixed_sample

Dialogues = Sequence[LabeledDialogue]

_ACCURACY = "joint_goal_accuracy"
_ATTENDED_DIALOGUES = 100  # of the test split, on which attention is measured


def oracle_checksum(dialogues: Dialogues) -> str:
    """Hash the gold domains of every turn, so that a record shows which oracle it used."""
    domains = [[label.domains for label in labeled.labels] for labeled in dialogues]
    return hashlib.sha256(json.dumps(domains).encode()).hexdigest()


def detector_figures(schema: Schema, domain: str, dialogues: Dialogues) -> dict[str, float]:
    """Precision and recall of "this turn is about the domain", against the oracle."""
    detector, hits, guessed, true = DomainDetector(schema), 0, 0, 0
    for labeled in dialogues:
        for about, label in zip(
            detector.follow(labeled.dialogue.turns), labeled.labels, strict=True
        ):
            guessed += domain in about
            true += domain in label.domains
            hits += domain in about and domain in label.domains
    return {"precision": 100 * hits / max(guessed, 1), "recall": 100 * hits / max(true, 1)}


def _figures(counts: list[Counts]) -> dict[str, float]:
    total = sum(counts[1:], counts[0])
    found = metrics(total)
    return {_ACCURACY: found[_ACCURACY], "slot_f1": found["slot_f1"], "empty": empty_share(total)}


class HeldOut:
    """Measures one run of a leave-one-domain-out study.

    Args:
        run: The model, its held-out domain and the values of β to try.
        models: The folder that holds the trained model.
        dataset: The dataset's schema, which supplies the held-out domain's slots.
    """

    def __init__(self, run: HeldOutRun, models: Path, dataset: Schema) -> None:
        self._run, self._domain = run, find_domain(dataset, run.domain)
        self.model = load_model(str(models / str(run.tracker)), None)
        assert self.model.schema is not None
        self._schema = schema_with(self.model.schema, dataset, self._domain)
        self._slots = [slot.key for slot in dataset.slots if slot.domain == self._domain]
        self._predict = Sweep(self.model, self._schema, self._domain)

    def _counts(self, predictions: list[Prediction], dialogues: Dialogues) -> list[Counts]:
        counter = MetricCounter(ScoringProtocol(), [slot.lower() for slot in self._slots], ())
        predicted, gold = (collect(numbered(rows, "row")) for rows in (predictions, dialogues))
        return list(map(counter.count, align(predicted, gold)))

    def _using_domain(self, split: Dialogues) -> Dialogues:
        if not (dialogues := [labeled for labeled in split if uses(labeled, self._domain)]):
            raise DSTError(f"no dialogue of a split uses {self._domain!r}; hold out another domain")
        return dialogues

    def _scorer(self, split: Dialogues) -> tuple[Any, list[Counts]]:
        """Prepare to score the dialogues of a split that use the held-out domain.

        Returns:
            A function from a source of domains and a β to each dialogue's counts, and the counts
            of predicting nothing.
        """
        dialogues = self._using_domain(split)
        tracked = cache(lambda *setup: self._counts(self._predict(dialogues, *setup), dialogues))
        nothing = [
            Prediction(d.id, turn, {}, []) for d in dialogues for turn in range(len(d.labels))
        ]

        def count(source: str, beta: float) -> list[Counts]:
            return tracked(PLAIN if beta == 1 else source, beta)

        return count, self._counts(nothing, dialogues)

    def _attentions(self) -> dict[str, Any]:
        """Return the attention of the domain's slots on the example, plain and then modulated."""
        self.model.config.modulation_beta = PAPER_BETA
        tracker, shown = Tracker(self.model, self._schema), {}
        for name, domains in (("before", []), ("after", [self._domain])):
            result = tracker.start().step(
                self._run.example, domains=domains, output_attentions=True
            )
            assert isinstance(result, AttendedPrediction)
            weights = result.attentions.weights
            own = {slot: [round(weight, 3) for weight in weights[slot]] for slot in self._slots}
            shown[name] = asdict(result.attentions) | {"weights": own}
        return shown

    def _special_shares(self, split: Dialogues) -> dict[str, float]:
        tracker, tokenizer = Tracker(self.model, self._schema), self.model.tokenizer
        tokens = (tokenizer.cls_token, tokenizer.sep_token)
        sample = fixed_sample(self._using_domain(split), _ATTENDED_DIALOGUES)
        return special_shares(tracker, tokens, self._domain, sample)

    def measure(self, validation: Dialogues, test: Dialogues, out: Path) -> dict[str, Any]:
        """Choose β on validation, preferring the nearest to 1 among equals, and score on test."""
        count, nothing = self._scorer(validation)
        betas = sorted({*self._run.betas, 1.0}, key=lambda beta: (abs(beta - 1), beta))
        tried = {s: [{"beta": b, **_figures(count(s, b))} for b in betas] for s in SOURCES}
        best = {s: max(tried[s], key=lambda cell: cell[_ACCURACY])["beta"] for s in SOURCES}
        sweep = {"nothing": _figures(nothing), **tried}

        count, nothing = self._scorer(test)
        setups = {PLAIN: (PLAIN, 1.0)} | {source: (source, PAPER_BETA) for source in SOURCES}
        setups |= {f"{source}-chosen": (source, best[source]) for source in SOURCES}
        results = {
            name: {
                **{"beta": setup[1], **_figures(count(*setup))},
                "interval": intervals(count(*setup), RESAMPLES, seed=0)[_ACCURACY],
                "over_nothing": gain(count(*setup), nothing, RESAMPLES),
                "over_plain": gain(count(*setup), count(PLAIN, 1.0), RESAMPLES),
            }
            for name, setup in setups.items()
        }
        if file := self._run.predictions:
            with staged(out, last=file) as scratch:
                write_states(scratch / file, self._predict(test, *setups["detector-chosen"]))
        return {
            "protocol": "zero-shot",
            "test": {"nothing": _figures(nothing), **results},
            "validation": sweep,
            "detector": detector_figures(self._schema, self._domain, test),
            "special_tokens": self._special_shares(test),
            **({"attentions": self._attentions()} if self._run.example else {}),
        }
