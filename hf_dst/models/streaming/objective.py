"""The streaming model's loss, which accepts any operation that leads to the gold value."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from hf_dst.models.processing import IGNORED
from hf_dst.models.streaming.codes import (
    ANY,
    CLEAR,
    EMPTY,
    FILLED,
    INDIFFERENT,
    NEVER,
    NO_OFFER,
    OLD,
    SPAN,
    UNLABELED_VALUE,
)
from hf_dst.models.streaming.layers import MASKED, Decision, choose

_REPAIR_WEIGHT = 0.3  # for undoing an earlier mistake, which a later turn seldom reveals
_PICK_WEIGHT, _OFFER_WEIGHT = 0.3, 0.3


class Labels(NamedTuple):
    """The training targets, each of shape [turns, slots, ...].

    A value is given as its number within its dialogue, as `codes` explains.
    """

    gold: Tensor  # the value after the turn
    spans: Tensor  # the first and the last token that support it
    is_spoken: Tensor  # whether that span gives the value
    picks: Tensor  # its index among the slot's choices
    offers: Tensor  # a value that the system mentions
    offer_spans: Tensor  # its tokens, or the first token where there is none
    assigned: Tensor  # the value that the application set before the turn, if it set one


class Past(NamedTuple):
    """The state that each turn begins with: as the model is shown it, and as it is labelled."""

    values: Tensor  # [turns, 2, slots]: held, then offered
    ages: Tensor  # [turns, 2, slots]
    gold: Tensor  # [turns, slots]


def by_turn(turns: Tensor) -> list[tuple[Tensor, Tensor]]:
    """For each turn number, return the dialogues that have such a turn, and the turns' rows."""
    firsts = turns.cumsum(0) - turns
    live = [(turns > turn).nonzero()[:, 0] for turn in range(int(turns.max()))]
    return [(dialogues, firsts[dialogues] + turn) for turn, dialogues in enumerate(live)]


def _own_values(
    decision: Decision, values: Tensor, spoken: Tensor, gold: Tensor, picks: Tensor
) -> Tensor:
    """Return the value that each slot would hold if it followed the model's own decision."""
    picked = torch.where(decision.picks.argmax(-1) == picks, gold, UNLABELED_VALUE)
    copied = values.flatten(1).gather(1, decision.copies.argmax(-1)).clamp(min=FILLED)
    way = decision.operations[..., SPAN:].argmax(-1, keepdim=True)
    new = torch.stack([spoken, picked, copied], -1).gather(-1, way)[..., 0]
    operations = choose(decision.operations.exp())
    own = torch.where(operations == SPAN, new, values[:, 0])
    return own.masked_fill(operations == CLEAR, EMPTY).masked_fill(operations == INDIFFERENT, ANY)


@torch.no_grad()
def replay(
    decide: Callable[[Tensor, Tensor, Tensor], Decision],
    labels: Labels,
    spoken: Tensor,  # [turns, slots]: the value of the span that the model points at
    turns: Tensor,  # [dialogues]
    is_own: Tensor,  # [dialogues]: follow the model's decisions, not the labels
) -> Past:
    """Go through the dialogues turn by turn, to find the state that each turn begins with.

    `decide` runs the decider, given the rows of some turns, what their slots hold, and their ages.
    """
    shape = (len(turns), 2, labels.gold.shape[1])
    values, ages = labels.gold.new_full(shape, EMPTY), labels.gold.new_full(shape, NEVER)
    gold = values[:, 0].clone()
    past = Past(*(part.new_empty(len(spoken), *part.shape[1:]) for part in (values, ages, gold)))
    for live, rows in by_turn(turns):
        if (is_set := labels.assigned[rows] != IGNORED).any():  # as the processor's `assign`
            dialogues, slots = is_set.nonzero(as_tuple=True)
            dialogues, value = live[dialogues], labels.assigned[rows][is_set]
            gold[dialogues, slots] = values[dialogues, 0, slots] = value
            values[dialogues, 1, slots] = EMPTY
            ages[dialogues, 0, slots], ages[dialogues, 1, slots] = 0, NEVER
        past.values[rows], past.ages[rows], past.gold[rows] = values[live], ages[live], gold[live]
        gold[live] = labels.gold[rows]
        held, own = labels.gold[rows], is_own[live]
        if own.any():
            at, before = rows[own], values[live[own]]
            decision = decide(at, before[:, 0].clamp(max=FILLED), ages[live[own]])
            held[own] = _own_values(decision, before, spoken[at], held[own], labels.picks[at])
        is_new = torch.stack([held != values[live, 0], labels.offers[rows] != EMPTY], 1)
        values[live] = torch.where(
            is_new, torch.stack([held, labels.offers[rows]], 1), values[live]
        )
        ages[live] = (ages[live] + (ages[live] < OLD)).masked_fill(is_new, 0)
    return past


def _at(log_probabilities: Tensor, targets: Tensor) -> Tensor:
    """Select each target's log-probability. An ignored target gets one that the caller masks."""
    return log_probabilities.gather(-1, targets.clamp(min=0)[..., None])[..., 0]


def loss(
    decision: Decision, pointers: Tensor, labels: Labels, past: Past, trust_offers: bool = False
) -> Tensor:
    """Return the negative log-likelihood, summed over slots and averaged over turns."""
    gold = labels.gold
    is_update, is_held = gold != past.gold, gold == past.values[:, 0]
    has_span, has_pick = labels.spans[..., 0] != IGNORED, labels.picks != IGNORED
    span, pick = _at(pointers[:, :, :2], labels.spans).sum(-1), _at(decision.picks, labels.picks)
    sources = (past.values.flatten(1)[:, None] == gold[..., None]) & (decision.copies > MASKED / 2)
    copy = decision.copies.masked_fill(~sources, MASKED).logsumexp(-1)
    is_right = torch.stack(
        [
            is_held,
            (gold == EMPTY) & ~is_held,
            gold == ANY,
            labels.is_spoken,
            has_pick & ~labels.is_spoken & (has_span | is_update),
            (gold >= FILLED) & ~is_held & sources.any(-1),
        ],
        -1,
    )
    ways = torch.stack([*[torch.zeros_like(span)] * SPAN, span, pick, copy], -1)
    right = (decision.operations + ways).masked_fill(~is_right, MASKED).logsumexp(-1)
    weights = torch.where(is_update | is_held, 1.0, _REPAIR_WEIGHT) * is_right.any(-1)
    arguments = span * has_span + _PICK_WEIGHT * pick * has_pick
    offers = _at(pointers[:, :, 2:], labels.offer_spans)
    offers = offers[..., 0] + offers[..., 1] * (labels.offers != EMPTY)
    if trust_offers:  # the labels miss offers, so one that the model finds is no mistake
        offers = offers * ((labels.offers != EMPTY) | (offers.exp() >= NO_OFFER))
    return -(right * weights + arguments * is_update + _OFFER_WEIGHT * offers).sum() / len(gold)
