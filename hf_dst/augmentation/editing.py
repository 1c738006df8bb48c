"""Change a dialogue's text, turns or values, and keep its spans and offers on the same words."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from hf_dst.core.dialogue import Dialogue, LabeledDialogue, Support, Turn, TurnLabel
from hf_dst.core.prediction import Evidence, Speaker
from hf_dst.core.state import State

Edit = tuple[int, int, str]  # the start and end of some text, and what replaces it
Editor = Callable[[int, Speaker, str], Iterable[Edit]]


def _without_overlaps(edits: Iterable[Edit]) -> list[Edit]:
    """Sort edits by position. Of two that overlap, only the one proposed first is kept."""
    kept: list[Edit] = []
    for start, end, text in edits:
        if all(end <= other[0] or other[1] <= start for other in kept):
            kept.append((start, end, text))
    return sorted(kept)


def _applied(text: str, edits: list[Edit]) -> str:
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]
    return text


def _moved(at: Evidence, edits: list[Edit], text: str) -> Evidence:
    """Find a span again in the edited text. It grows to hold any edit that it overlaps."""
    touched = [edit for edit in edits if edit[0] < at.end and at.start < edit[1]]
    start = min([at.start, *(edit[0] for edit in touched)])
    end = max([at.end, *(edit[1] for edit in touched)])
    before = sum(len(new) - (last - first) for first, last, new in edits if last <= start)
    inside = sum(len(new) - (last - first) for first, last, new in touched)
    start, end = start + before, end + before + inside
    return replace(at, start=start, end=end, text=text[start:end])


def with_supports(label: TurnLabel, change: Callable[[Support], Support]) -> TurnLabel:
    """Pass each of a label's updates and offers through `change`."""
    spans, offers = (tuple(map(change, some)) for some in (label.spans, label.offers))
    return replace(label, spans=spans, offers=offers)


def edited(labeled: LabeledDialogue, editor: Editor) -> LabeledDialogue:
    """Edit every utterance. `editor` takes a turn number, speaker and text, and proposes edits."""
    changes: dict[tuple[int, Speaker], tuple[list[Edit], str]] = {}

    def rewrite(turn: int, speaker: Speaker, text: str) -> str:
        edits = _without_overlaps(editor(turn, speaker, text))
        changes[turn, speaker] = edits, _applied(text, edits)
        return changes[turn, speaker][1]

    def follow(span: Support) -> Support:
        if (at := span.evidence) is None:
            return span
        moved = _moved(at, *changes[at.turn, at.speaker])
        if not moved.text:
            return replace(span, kind="none", evidence=None)
        return replace(span, evidence=moved)

    turns = tuple(
        Turn(rewrite(number, "system", turn.system), rewrite(number, "user", turn.user))
        for number, turn in enumerate(labeled.dialogue.turns)
    )
    labels = (with_supports(label, follow) for label in labeled.labels)
    return LabeledDialogue(Dialogue(labeled.id, turns), tuple(labels))


def relabelled(labeled: LabeledDialogue, value: Callable[[str, str], str]) -> LabeledDialogue:
    """Replace each labelled value with what `value` gives for its slot's key and that value."""

    def renewed(state: State) -> State:
        return {slot: value(slot, old) for slot, old in state.items()}

    def follow(span: Support) -> Support:
        return replace(span, value=span.value and value(span.slot, span.value))

    labels = (
        replace(
            with_supports(one, follow), state=renewed(one.state), assigned=renewed(one.assigned)
        )
        for one in labeled.labels
    )
    return replace(labeled, labels=tuple(labels))


def with_turns(
    labeled: LabeledDialogue, cut: int, turns: Sequence[Turn], labels: Sequence[TurnLabel]
) -> LabeledDialogue:
    """Insert turns after the first `cut`, and renumber the later turns' supporting spans."""

    def shifted(span: Support) -> Support:
        if (at := span.evidence) is None or at.turn < cut:
            return span
        return replace(span, evidence=replace(at, turn=at.turn + len(turns)))

    old = labeled.dialogue.turns
    later = (with_supports(one, shifted) for one in labeled.labels[cut:])
    dialogue = Dialogue(labeled.id, (*old[:cut], *turns, *old[cut:]))
    return LabeledDialogue(dialogue, (*labeled.labels[:cut], *labels, *later))
