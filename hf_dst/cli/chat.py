"""`hf-dst chat`."""

import json
import sys
from argparse import Namespace

from hf_dst.cli.shared import describe, load_tracker
from hf_dst.core.errors import DSTError
from hf_dst.report.tables import printable
from hf_dst.tracking.conversation import Conversation

_HELP = (
    "Type what the user says. Begin a line with 'system:' for what the system says.\n"
    "/set SLOT VALUE and /clear SLOT edit the state; /reset starts again; /quit or Ctrl-D ends."
)


def _read() -> str:
    try:
        return input("> " if sys.stdin.isatty() else "").strip()
    except EOFError:
        return "/quit"


def _respond(chat: Conversation, line: str, system: list[str]) -> None:
    """Track a user's line, which uses up what the system said, or else edit the state."""
    match line.split(maxsplit=2):
        case ["/set", slot, value]:
            chat.set(slot, value)
        case ["/clear", slot]:
            chat.clear(slot)
        case ["/set" | "/clear", *_]:
            raise DSTError("write /set SLOT VALUE, or /clear SLOT")
        case _:
            for change in chat.step(line, "\n".join(system)).changes:
                print(f"  {describe(change)}")
            system.clear()
    print(printable(json.dumps(chat.state, ensure_ascii=False)), flush=True)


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
            try:
                _respond(chat, said.strip() if speaker == "user" else line, system)
            except DSTError as error:
                if not sys.stdin.isatty():
                    raise
                print(printable(error), file=sys.stderr)  # a slip does not end the conversation
