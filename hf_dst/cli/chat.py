"""`hf-dst chat`."""

import json
import sys
from argparse import Namespace

from hf_dst.cli.shared import describe, load_tracker
from hf_dst.report.tables import printable

_HELP = (
    "Type what the user says. Begin a line with 'system:' for what the system says.\n"
    "/reset starts again; /quit or Ctrl-D ends."
)


def _read() -> str:
    try:
        return input("> " if sys.stdin.isatty() else "").strip()
    except EOFError:
        return "/quit"


def run(arguments: Namespace) -> None:
    tracker = load_tracker(arguments)
    chat = tracker.start()
    system: list[str] = []
    print(_HELP, file=sys.stderr)
    while (line := _read()) != "/quit":
        speaker, colon, said = line.partition(":")
        speaker = speaker.lower() if colon else ""
        if line == "/reset":
            chat, system = tracker.start(), []
        elif speaker in ("system", "assistant"):
            system.append(said.strip())
        elif line:
            result = chat.step(said.strip() if speaker == "user" else line, "\n".join(system))
            system = []
            for change in result.changes:
                print(f"  {describe(change)}")
            print(printable(json.dumps(result.state, ensure_ascii=False)), flush=True)
