"""Type a conversation, edit the schema, and see the state with its evidence.

Run it with `python app.py`. `HF_DST_MODEL` names a folder or Hub id in place of the bundled model.
"""

import os
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from hf_dst import DSTError, Tracker

MODEL = os.environ.get("HF_DST_MODEL")
MAX_TURNS, MAX_CHARACTERS, MAX_SCHEMA_CHARACTERS = 100, 2_000, 20_000
EXAMPLE = """domains:
  restaurant:
    slots:
      food: {type: food, values: [thai, italian, indian]}
      day: {label: book day, type: day}
      people: {label: book people, type: number}"""

Turns = list[dict[str, str]]


@lru_cache(maxsize=4)
def tracker_for(schema: str) -> Tracker:
    """Visitors share trackers, which hold no conversation."""
    if not schema.strip():
        return Tracker.from_pretrained(MODEL)
    with TemporaryDirectory() as folder:
        path = Path(folder, "schema.yaml")
        path.write_text(schema, encoding="utf-8")
        try:
            return Tracker.from_pretrained(MODEL, schema=path)
        except DSTError as error:
            raise DSTError(str(error).replace(str(path), "The schema")) from None


def track(turns: Turns, schema: str) -> tuple[list[tuple[str, str | None]], dict[str, Any]]:
    """The conversation in pieces, each with the slots that it is evidence for, and the state."""
    if len(schema) > MAX_SCHEMA_CHARACTERS or len(turns) > MAX_TURNS:
        raise DSTError(
            f"This demo takes {MAX_TURNS} turns and {MAX_SCHEMA_CHARACTERS:,} characters of "
            "schema; start again, or shorten it."
        )
    [predictions] = tracker_for(schema).track([{"turns": turns}])
    cited = [(c.evidence, c.slot) for p in predictions for c in p.changes if c.evidence]
    pieces: list[tuple[str, str | None]] = []
    for number, turn in enumerate(turns):
        for speaker, text in ((speaker, text) for speaker, text in turn.items() if text):
            spans = [(at, slot) for at, slot in cited if (at.turn, at.speaker) == (number, speaker)]
            pieces.append((f"{speaker.title()}: ", None))
            for index, character in enumerate(text):  # Gradio joins neighbours of one label
                slots = {slot for at, slot in spans if at.start <= index < at.end}
                pieces.append((character, ", ".join(sorted(slots)) or None))
            pieces.append(("\n", None))
    return pieces, predictions[-1].state if predictions else {}


def respond(turns: Turns, schema: str, system: str = "", user: str = "") -> tuple[Any, ...]:
    """Add a turn, if there is one, and track it all. After a mistake, only its message changes."""
    turns = [*turns, {"system": system, "user": user}] if user.strip() else turns
    try:
        if max(len(system), len(user)) > MAX_CHARACTERS:
            raise DSTError(f"This demo takes {MAX_CHARACTERS:,} characters a turn; shorten it.")
        pieces, state = track(turns, schema)
    except DSTError as error:
        return (*[gr.skip()] * 5, gr.Textbox(str(error), visible=True))
    boxes = [""] * 2 if user.strip() else [gr.skip()] * 2
    return turns, pieces, state, *boxes, gr.Textbox("", visible=False)


with gr.Blocks(title="hf-dst", analytics_enabled=False) as demo:
    gr.Markdown("# Dialogue state tracking\nSay what you want, and see what the tracker takes.")
    turns = gr.State([])  # one for each visitor
    with gr.Row():
        with gr.Column(scale=3):
            conversation = gr.HighlightedText(
                label="Conversation and evidence", combine_adjacent=True, elem_id="conversation"
            )
            system = gr.Textbox(label="System", placeholder="What the system said first, if any")
            user = gr.Textbox(label="User", placeholder="A cheap hotel in the north, please.")
            with gr.Row():
                send, reset = gr.Button("Send", variant="primary"), gr.Button("Start again")
            problem = gr.Textbox(label="Problem", visible=False, interactive=False)
        with gr.Column(scale=2):
            state = gr.JSON(label="State", elem_id="state")
            schema = gr.Textbox(label="Schema", info="Empty for the model's own.", lines=8)
            gr.Examples([[EXAMPLE]], schema, example_labels=["Three slots"], cache_examples=False)
            apply = gr.Button("Track with this schema")
    shown = [turns, conversation, state, system, user, problem]
    gr.on([send.click, user.submit], respond, [turns, schema, system, user], shown)
    apply.click(respond, [turns, schema], shown)
    reset.click(lambda: respond([], ""), None, shown)

if __name__ == "__main__":
    tracker_for("")
    demo.launch()
