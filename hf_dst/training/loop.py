"""The training loop: optimiser steps, validation, early stopping and resumable state.

It knows a model only through the contract in `hf_dst.models.base`.
"""

import copy
import logging
import math
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from tqdm.auto import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from hf_dst.core.errors import DSTError, located
from hf_dst.models.base import SchemaModel, Tensors
from hf_dst.models.processing import Example
from hf_dst.training.batches import plan_epoch
from hf_dst.training.checkpoint import STATE_FILE, WORK_FOLDER, Progress, check_fit, save_checkpoint
from hf_dst.training.data import TrainingData
from hf_dst.training.epochs import Epochs
from hf_dst.training.features import FeatureCache
from hf_dst.training.optimizer import (
    create_optimizer,
    load_state,
    schedule,
    state_shapes,
    state_tensors,
)
from hf_dst.training.processes import precision_in_use
from hf_dst.training.provenance import peak_memory_gib
from hf_dst.training.recipe import Recipe
from hf_dst.training.validation import predict_samples, score_samples

logger = logging.getLogger(__name__)

TIME_LIMIT = "time limit"  # the one reason to stop after which a run can be given more time
_VALIDATION_KEYS = ("dialogues", "turns", "joint_goal_accuracy", "slot_f1")
_FEWEST_EPOCHS = 2  # that a step budget leaves, however many dialogues there are
_FURTHER_RATE = 0.5  # the share of the peak learning rate that `train_further` uses


class Loop:
    """Trains one model into the folder `out`.

    The batches, the dropout and the learning rate are all functions of the step's number, so a
    resumed run computes exactly what an uninterrupted one does.
    """

    def __init__(
        self,
        model: SchemaModel,
        data: TrainingData,
        recipe: Recipe,
        accelerator: Accelerator,
        out: Path,
        progress: Progress,
    ) -> None:
        self.model = model.to(accelerator.device)
        if accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16":
            model.encoder.set_attn_implementation("eager")  # the fused kernel is slow there
        self.recipe, self.accelerator = recipe, accelerator
        self.out, self.progress = out, progress
        self._clock, self._rate = time.monotonic(), 1.0
        self._use(data, recipe.epochs, recipe.rounds)
        self.weights = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self.best: Tensors = {}
        optimizer = create_optimizer(self.weights, recipe, accelerator.device)
        self.wrapped, self.optimizer = accelerator.prepare(model, optimizer)

    def _use(self, data: TrainingData, epochs: float, rounds: int = 1) -> None:
        """Prepare the first epoch of `data`, and count the steps that `rounds` of `epochs` take."""
        self.data, self.epochs = data, Epochs(self.model, data, self.recipe)
        self.processor = self.epochs.processor
        self.features: FeatureCache | None = None
        self._plan = self.plan(0)
        if not self._plan:
            raise DSTError("the training split has no turns; give dialogues that have some")
        self._planned_epoch, self.steps_an_epoch = 0, len(self._plan)
        if budget := self.recipe.step_budget:
            epochs = min(epochs, max(_FEWEST_EPOCHS, budget // self.steps_an_epoch))
        steps_a_round = math.ceil(self.steps_an_epoch * epochs)
        self.steps = steps_a_round * rounds
        self._period = self.steps_an_epoch if self.recipe.restart_schedule else steps_a_round

    @property
    def examples(self) -> list[Example]:
        """The examples of the current epoch."""
        return self.epochs.examples

    def plan(self, epoch: int) -> list[list[list[int]]]:
        """Draw an epoch's examples, and return its steps as batches of their indices."""
        self.epochs.draw(epoch)
        batches = self.recipe.gradient_accumulation * self.accelerator.num_processes
        return plan_epoch(self.examples, self.recipe.batch_size, batches, self.recipe.seed, epoch)

    def _next_batches(self) -> list[list[int]]:
        epoch, position = divmod(self.progress.step, self.steps_an_epoch)
        if epoch != self._planned_epoch:
            self._plan, self._planned_epoch = self.plan(epoch), epoch
        return self._plan[position % len(self._plan)]  # epochs can differ in length

    @torch.no_grad()
    def load_weights(self, weights: Tensors) -> None:
        """Replace the model's trainable weights."""
        for name, weight in self.weights.items():
            weight.copy_(weights[name])

    def restore(self, saved: dict[str, Tensors]) -> None:
        """Go on from the tensors of a saved state, after checking that they fit the model."""
        shapes = {name: tuple(weight.shape) for name, weight in self.weights.items()}
        moments = saved.get("optimizer", {})
        expected = {
            "weights": shapes,
            "best": shapes if self.progress.validations else {},
            "optimizer": state_shapes(self.optimizer, moments),
        }
        with located(self.out / STATE_FILE):
            check_fit(saved, expected)
            if self.progress.step > self.steps:
                setting = "epochs" if self.recipe.restart_schedule else "rounds"
                count = getattr(self.recipe, setting)
                raise DSTError(f"has trained for over {count:g} {setting}; raise {setting}")
        self.load_weights(saved["weights"])
        self.best = saved.get("best", {})
        load_state(self.optimizer, moments)
        if self.accelerator.scaler is not None and self.progress.scaler:
            self.accelerator.scaler.load_state_dict(self.progress.scaler)
        logger.info("Resuming at step %d of %d", self.progress.step, self.steps)

    def count_time(self) -> None:
        """Add the time since the last call to the run's total, and note its peak memory."""
        now = time.monotonic()
        self.progress.seconds += now - self._clock
        self.progress.peak_memory_gib = max(self.progress.peak_memory_gib, peak_memory_gib())
        self._clock = now

    def _save(self) -> None:
        self.count_time()
        if not self.accelerator.is_main_process:
            return
        if self.accelerator.scaler is not None:
            self.progress.scaler = self.accelerator.scaler.state_dict()
        moments = state_tensors(self.optimizer)
        groups = {"weights": dict(self.weights), "best": self.best, "optimizer": moments}
        save_checkpoint(self.out / STATE_FILE, self.progress, groups)

    def update(self, batches: list[list[int]]) -> float:
        """Take one optimiser step on this process's share of the batches. Returns the mean loss."""
        accelerator, step = self.accelerator, self.progress.step
        scale = self._rate * schedule(step % self._period, self._period, self.recipe.warmup)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * scale
        self.model.train()
        own = list(enumerate(batches))[accelerator.process_index :: accelerator.num_processes]
        total = torch.zeros((), device=accelerator.device)
        for number, indices in own:
            seed = np.random.SeedSequence([self.recipe.seed, step, number]).generate_state(1)
            torch.manual_seed(int(seed[0]))
            batch = self.model.tensors(self.processor.collate([self.examples[i] for i in indices]))
            schema = self.epochs.schemas[self.examples[indices[0]].schema]
            if self.features is not None:
                batch["frozen_states"] = self.features.read(**batch)
            with nullcontext() if number == own[-1][0] else accelerator.no_sync(self.wrapped):
                loss = self.wrapped(schema, **batch)["loss"] / len(own)
                accelerator.backward(loss)
            total += loss.detach()
        mean = float(accelerator.reduce(total, "mean"))
        if not math.isfinite(mean):
            raise DSTError(f"the loss is {mean} at step {step + 1}; lower learning_rate")
        accelerator.clip_grad_norm_(self.weights.values(), self.recipe.max_grad_norm)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.progress.step += 1
        return mean

    def _validate(self) -> None:
        """Score the current weights, save the state, and save the model if it is the best yet."""
        accelerator, samples = self.accelerator, self.data.validation_samples
        share = samples[accelerator.process_index :: accelerator.num_processes]
        shows_bar = accelerator.is_main_process and not self.data.held_out
        with self.features.tracking() if self.features else nullcontext():
            predictions = predict_samples(self.model, share, shows_bar)
        scores = score_samples(gather_object(predictions), samples)
        figures = {key: scores[key] for key in _VALIDATION_KEYS}
        step, baseline = self.progress.step, scores["baseline"]["joint_goal_accuracy"]
        self.progress.validations.append({"step": step, **figures, "baseline": baseline})
        accelerator.log({f"validation/{key}": value for key, value in figures.items()}, step)
        logger.info(
            "Step %d of %d: validation joint goal accuracy %.2f, slot F1 %.2f",
            *(step, self.steps, scores["joint_goal_accuracy"], scores["slot_f1"]),
        )
        if self.progress.validations_since_best == 0:
            self.best = {name: p.detach().to("cpu", copy=True) for name, p in self.weights.items()}
        self._save()
        if self.progress.validations_since_best == 0 and accelerator.is_main_process:
            self.model.save_pretrained(self.out)

    def _reason_to_stop(self) -> str | None:
        recipe = self.recipe
        if self.progress.step >= self.steps:
            return "finished"
        if recipe.patience and self.progress.validations_since_best >= recipe.patience:
            return "early stopping"
        self.count_time()
        if recipe.max_minutes and self.progress.seconds >= 60 * recipe.max_minutes:
            self.accelerator.set_trigger()  # clocks differ between processes; all stop together
        return TIME_LIMIT if self.accelerator.check_trigger() else None

    def cache_features(self) -> None:
        """Run the encoder's frozen layers once, if every epoch would give them the same text."""
        repeats_texts = not self.epochs.vary and all(example.texts for example in self.examples)
        if self.recipe.cache_features and self.model.has_frozen_states and repeats_texts:
            folder = Path(self.recipe.feature_folder or self.out / WORK_FOLDER)
            self.features = FeatureCache(self.model, folder, precision_in_use(self.accelerator))
            with self.accelerator.main_process_first():
                self.features.fill(self.examples)

    def _progress_bar(self, title: str) -> Any:
        hidden = not self.accelerator.is_main_process or None  # None hides it off a terminal
        return tqdm(desc=title, total=self.steps, initial=self.progress.step, disable=hidden)

    def run(self) -> str:
        """Train, leave the best weights in the model, and return why training stopped."""
        recipe, progress = self.recipe, self.progress
        if recipe.validate_start and not progress.validations:
            self._validate()
        if not self._reason_to_stop():
            self.cache_features()
        losses = []
        with self._progress_bar("Training") as bar, logging_redirect_tqdm():
            while (reason := self._reason_to_stop()) is None:
                losses.append(self.update(self._next_batches()))
                bar.update()
                if progress.step % recipe.log_steps == 0:
                    self._log(bar, sum(losses) / len(losses))
                    losses = []
                interval = recipe.validate_steps or self.steps_an_epoch
                if progress.step % interval == 0 or progress.step % self._period == 0:
                    self._validate()
                elif progress.step % recipe.save_steps == 0:
                    self._save()
        if not progress.validations or progress.validations[-1]["step"] != progress.step:
            self._validate()
        self.load_weights(self.best)
        return reason

    def train_further(self, data: TrainingData, epochs: float) -> int:
        """Train briefly on other dialogues, on a schedule of its own. Returns the steps taken.

        Nothing is validated or saved, so a run that is stopped here repeats these steps.
        """
        further = copy.copy(self)  # it shares the model and the optimiser
        further.progress, further._rate = Progress({}), _FURTHER_RATE
        further._use(data, epochs)
        load_state(self.optimizer, {})
        with further._progress_bar("Training on the validation dialogues") as bar:
            for _ in range(further.steps):
                further.update(further._next_batches())
                bar.update()
        return further.steps

    def _log(self, bar: Any, loss: float) -> None:
        self.accelerator.log({"train/loss": loss}, self.progress.step)
        bar.set_postfix(loss=f"{loss:.3f}")
        if bar.disable:
            logger.info("Step %d of %d: loss %.3f", self.progress.step, self.steps, loss)
