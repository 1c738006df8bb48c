"""The commands that make labelled dialogues: `hf-dst data generate` and `hf-dst data label`."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from tqdm.auto import tqdm

from hf_dst.cards.tables import printable, table
from hf_dst.core.errors import DSTError
from hf_dst.core.outputs import locked, write_json
from hf_dst.core.schema import Schema
from hf_dst.formats.schemas import load_schema
from hf_dst.labelling import call_labels, generating
from hf_dst.labelling.drafts import (
    Draft,
    check_destination,
    from_predictions,
    least_sure_first,
    write_drafts,
)
from hf_dst.labelling.llm import CUT_OFF, LlmClient
from hf_dst.labelling.llm_labels import ask_for_labels
from hf_dst.labelling.logs import Log, logged_schema, read_logs
from hf_dst.labelling.rewording import reword
from hf_dst.registry.methods import labelling_model
from hf_dst.simulation.labelling import labelled


def _beside(out: Path, ending: str) -> Path:
    """Name a file that goes with the output, such as `labelled.schema.json` for `labelled.csv`."""
    return out.with_name(f"{Path(out.name.removesuffix('.gz')).stem}.{ending}")


def _check_flags(arguments: Namespace) -> None:
    check_destination(arguments.out)
    if arguments.llm_model and arguments.llm is None:
        raise DSTError("--llm-model names a model on a server; give its URL with --llm")
    if arguments.llm_max_tokens is not None and arguments.llm is None:
        raise DSTError("--llm-max-tokens limits a server's replies; give its URL with --llm")


def _llm(arguments: Namespace) -> LlmClient:
    journal = _beside(arguments.out, "replies.jsonl")
    return LlmClient(
        arguments.llm, arguments.llm_model, journal, arguments.concurrency, arguments.llm_max_tokens
    )


def _write(
    arguments: Namespace, drafts: list[Draft], schema: Schema, left_out: Counter[str]
) -> None:
    reasons = "; ".join(f"{why}: {count:,}" for why, count in (+left_out).most_common())
    if not drafts:
        remedy = "try a stronger --llm-model" if arguments.llm else "check the file and the schema"
        if left_out[CUT_OFF]:
            remedy = f"raise --llm-max-tokens, or {remedy}"
        raise DSTError(f"every dialogue was left out ({reasons}); {remedy}")
    write_drafts(arguments.out, drafts, schema)
    turns = sum(len(draft.labeled.labels) for draft in drafts)
    print(printable(f"Wrote {len(drafts):,} dialogues, {turns:,} turns, to {arguments.out}."))
    if reasons:
        print(printable(f"Left out {left_out.total():,} ({reasons})."))


def generate(arguments: Namespace) -> None:
    """Write dialogues from the simulator, in an LLM's words if there is one."""
    _check_flags(arguments)
    schema, dropped = load_schema(arguments.schema), Counter[str]()
    with locked(arguments.out.parent, arguments.out.name):
        planned = generating.plans(schema, arguments.count, arguments.seed)
        plans = list(tqdm(planned, "Planning", arguments.count, leave=False, disable=None))
        if arguments.llm is None:
            dialogues = [labelled(schema, script, id) for id, script in plans]
        else:
            llm = _llm(arguments)
            dialogues, dropped = reword(schema, plans, llm)
            print(llm.usage)
        _write(arguments, list(map(Draft, dialogues)), schema, dropped)


def _from_calls(logs: list[Log], schema: Schema) -> tuple[list[Draft], Counter[str]]:
    drafts, counts = [], Counter[str]()
    for log in tqdm(logs, "Placing", unit=" dialogues", leave=False, disable=None):
        draft, own = call_labels.from_calls(log, schema)
        drafts += [draft] if draft else []
        counts += own
    unread = counts.pop(call_labels.UNREAD, 0)
    placed = sum(counts[outcome] for outcome in call_labels.PLACED)
    print(f"Placed {placed:,} of {counts.total():,} arguments.\n")
    rows = [(outcome, counts[outcome]) for outcome in call_labels.CONFIDENCE]
    print(table(("outcome", "arguments"), rows), end="\n\n")
    if unread:
        print(f"Skipped {unread:,} {call_labels.UNREAD}.")
    return drafts, Counter({"no tool call to take labels from": len(logs) - len(drafts)})


def _from_model(
    logs: list[Log], schema: Schema | None, arguments: Namespace
) -> tuple[list[Draft], Schema]:
    from hf_dst.tracking.tracker import Tracker

    model = arguments.model or labelling_model()
    tracker = Tracker.from_pretrained(model, schema=schema, device=arguments.device)
    dialogues = [log.dialogue for log in logs]
    tracked = tqdm(tracker.stream(dialogues), "Tracking", len(logs), leave=False, disable=None)
    return list(map(from_predictions, dialogues, tracked)), tracker.schema


def _check_schema_file(path: Path, schema: Schema) -> None:
    if path.exists() and load_schema(path, warn=False).to_dict() != schema.to_dict():
        raise DSTError(
            f"{path}: holds another schema; pass it as --schema, or choose another --out"
        )


def label(arguments: Namespace) -> None:
    """Write labels for logs, from their tool calls, an LLM or a tracker."""
    _check_flags(arguments)
    if arguments.llm is not None and arguments.model:
        raise DSTError("--llm and --model each give the labels; pass one of them")
    every = read_logs(arguments.file, arguments.split)
    logs = [log for log in every if log.dialogue.turns]
    schema = load_schema(arguments.schema) if arguments.schema else logged_schema(logs)
    schema_file = _beside(arguments.out, "schema.json")
    own = None if arguments.schema else schema
    if own:
        _check_schema_file(schema_file, own)
    left_out = Counter[str]()
    with locked(arguments.out.parent, arguments.out.name):
        has_calls = any(log.calls for log in logs)
        if arguments.model or (schema and arguments.llm is None and not has_calls):
            drafts, schema = _from_model(logs, schema, arguments)
        elif schema is None:
            raise DSTError(f"{arguments.file}: carries no tools; say what to label with --schema")
        elif arguments.llm is None:
            drafts, left_out = _from_calls(logs, schema)
        else:
            llm = _llm(arguments)
            drafts, left_out = ask_for_labels([log.dialogue for log in logs], schema, llm)
            print(llm.usage)
        left_out["no user turn"] = len(every) - len(logs)
        _write(arguments, least_sure_first(drafts), schema, left_out)
        if own:
            write_json(schema_file, own.to_dict())
            print(printable(f"Wrote the logs' tools to {schema_file}; pass it as --schema."))
