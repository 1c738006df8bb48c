"""`hf-dst track`."""

import json
import shutil
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import chain, tee, zip_longest
from pathlib import Path

from tqdm.auto import tqdm

from hf_dst.cli.shared import describe, load_tracker
from hf_dst.core.dialogue import Dialogue
from hf_dst.core.errors import DSTError
from hf_dst.core.files import staged
from hf_dst.core.parsing import parse_dialogue
from hf_dst.core.prediction import Prediction
from hf_dst.corpora.jsonl import read_dialogues
from hf_dst.report.tables import printable
from hf_dst.tracking.tracker import BATCH_SIZE


def _json_lines(tracked: Iterable[list[Prediction]]) -> Iterator[str]:
    for predictions in tqdm(tracked, "Tracking", unit=" dialogues", leave=False, disable=None):
        yield "".join(json.dumps(prediction.to_dict()) + "\n" for prediction in predictions)


def _table(dialogue: Dialogue, predictions: list[Prediction]) -> str:
    width = max(20, shutil.get_terminal_size().columns - 60)
    lines = [f"{printable(dialogue.id)}", f"turn  {'user':{width}}  changes"]
    for turn, prediction in zip(dialogue.turns, predictions, strict=True):
        said = textwrap.wrap(printable(turn.user), width)
        columns = ([str(prediction.turn)], said, map(describe, prediction.changes))
        for number, text, change in zip_longest(*columns, fillvalue=""):
            lines.append(f"{number:>4}  {text:{width}}  {change}".rstrip())
    state = predictions[-1].state if predictions else {}
    lines.append(f"state {printable(json.dumps(state, ensure_ascii=False))}")
    return "\n".join(lines) + "\n\n"


def run(arguments: Namespace) -> None:
    out = arguments.out and arguments.out.resolve()
    if out and out.exists() and not out.is_file():
        raise DSTError(f"{arguments.out}: is not a plain file; give --out the name of one")
    if out == Path(arguments.file).resolve():
        raise DSTError(f"{out}: is the input file; choose another --out")
    rest = read_dialogues(arguments.file, parse_dialogue)
    dialogues = chain([next(rest)], rest)  # a wrong file fails before the model loads
    tracker = load_tracker(arguments)
    size = arguments.batch_size
    if size is None:  # a pipe may not send its next dialogue until it has this one's states
        size = 1 if arguments.file == "-" and not sys.stdin.seekable() else BATCH_SIZE
    if out:
        with staged(out.parent) as scratch, (scratch / out.name).open("w") as file:
            file.writelines(_json_lines(tracker.stream(dialogues, size)))
        return
    texts: Iterable[str]
    if sys.stdout.isatty() and not arguments.json:
        shown, tracked = tee(dialogues)
        texts = map(_table, shown, tracker.stream(tracked, size))
    else:
        texts = _json_lines(tracker.stream(dialogues, size))
    for text in texts:
        print(text, end="", flush=True)
