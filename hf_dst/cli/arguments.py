"""Define the commands and their flags. Each command is run by the module that has its name."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from hf_dst import __version__
from hf_dst.registry.methods import default_model, labelling_model
from hf_dst.serving.settings import Settings

_SOURCES = "JSON Lines, JSON, chat logs, CSV, TSV, a workbook, Parquet or a dataset folder"
_FOR_SCHEMA, _WITHOUT_SCHEMA = default_model(has_schema=True), default_model(has_schema=False)
_MODEL = "a model's name, folder or Hub id"


def _model_flags(parser: ArgumentParser) -> None:
    help = f"{_MODEL} (default: {_FOR_SCHEMA} with --schema, else {_WITHOUT_SCHEMA})"
    parser.add_argument("--model", help=help)
    parser.add_argument("--revision", help="a branch, tag or commit of a model on the Hub")
    parser.add_argument(
        "--backend", default="torch", help="torch (default), or onnx or onnx-int8 for an export"
    )
    parser.add_argument("--device", help="a torch device (default: cuda if there is one, else cpu)")
    parser.add_argument(
        "--normalizer", help="a value normaliser's folder, or none (default: the model's own)"
    )
    parser.add_argument(
        "--modulation-beta", type=float, metavar="BETA", help="in place of the model's own"
    )
    _schema_flag(parser, "YAML or JSON schema to track in place of the model's own")


def _schema_flag(parser: ArgumentParser, help: str) -> None:
    parser.add_argument("--schema", metavar="FILE", help=help)


def _batch_flag(parser: ArgumentParser, default: int | None = 64, note: str = "") -> None:
    help = f"dialogues tracked together (default: 64{note})"
    parser.add_argument("--batch-size", type=int, default=default, help=help)


def _private_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--private", action="store_const", const=True, help="a private repository")


def _dataset_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data", default="multiwoz_sp", help="dataset folder (default: multiwoz_sp)"
    )


def _split_flag(parser: ArgumentParser, default: str = "test") -> None:
    parser.add_argument("--split", help=f"of a folder that has splits (default: {default})")


def _labels_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--data", required=True, help=f"labelled dialogues: {_SOURCES}")
    _split_flag(parser)


def _scoring_flags(parser: ArgumentParser) -> None:
    _labels_flags(parser)
    parser.add_argument("--protocol", default="strict", help="strict (default), fuzzy or zero-shot")
    parser.add_argument("--domain", help="the held-out domain of the zero-shot protocol")
    parser.add_argument("--by-slot", action="store_true", help="add a table of each slot's figures")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def _serve_flags(parser: ArgumentParser) -> None:
    help = f"{_MODEL} (default: {_FOR_SCHEMA} for a schema or tools, else {_WITHOUT_SCHEMA})"
    parser.add_argument("--model", help=help)
    parser.add_argument("--revision", help="a branch, tag or commit of a model on the Hub")
    parser.add_argument("--backend", default="torch", help="torch (default), onnx or onnx-int8")
    parser.add_argument("--device", help="a torch device (default: cuda if there is one, else cpu)")
    _schema_flag(parser, "for requests that send no schema or tools (default: the model's own)")
    parser.add_argument("--host", default="127.0.0.1", help="(default: 127.0.0.1)")
    parser.add_argument("--port", type=int, default=8000, help="0 for a free one (default: 8000)")
    parser.add_argument("--access-log", action="store_true", help="log each path and status")
    for name, help in {
        "max_body_bytes": "larger requests get 413",
        "max_waiting": "further requests get 429",
        "max_turns": "in one chat request",
        "batch_size": "turns tracked together",
        "cached_schemas": "kept encoded",
        "cached_histories": "chats kept tracked",
        "wait_seconds": "for a body to arrive, and for answers at a stop",
    }.items():
        flag, default = "--" + name.replace("_", "-"), getattr(Settings, name)
        help = f"{help} (default: {default})"
        parser.add_argument(flag, type=int, default=default, metavar="N", help=help)


def _draft_flags(parser: ArgumentParser, out: str, job: str) -> None:
    help = f"a new .jsonl, .csv or .xlsx file (default: {out})"
    parser.add_argument("--out", type=Path, default=out, help=help)
    help = f"an OpenAI-compatible server that {job}; any key is read from OPENAI_API_KEY"
    parser.add_argument("--llm", metavar="URL", help=help)
    parser.add_argument("--llm-model", metavar="NAME", help="(default: the server's only model)")
    parser.add_argument("--concurrency", type=int, default=4, help="requests at once (default: 4)")
    help = "the most tokens that one reply may take (default: the server's limit)"
    parser.add_argument("--llm-max-tokens", type=int, metavar="N", help=help)


def _generate_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--schema", metavar="FILE", required=True, help="what they are about")
    parser.add_argument("--count", type=int, default=200, help="how many to plan (default: 200)")
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    _draft_flags(parser, "generated.jsonl", "puts them into natural words")


def _label_flags(parser: ArgumentParser) -> None:
    parser.add_argument("file", help="chat logs, or any other file of dialogues")
    _split_flag(parser, "train")
    _schema_flag(parser, "what to label (default: the tools in the logs)")
    help = f"a tracker that labels them (default: {labelling_model()}, for logs with no calls)"
    parser.add_argument("--model", help=help)
    parser.add_argument("--device", help="a torch device (default: cuda if there is one, else cpu)")
    _draft_flags(parser, "labelled.csv", "is sent the dialogues and labels them")


def _data_jobs(data: ArgumentParser) -> None:
    jobs = data.add_subparsers(dest="job", required=True, metavar="JOB")
    check = jobs.add_parser("check", help="count labelled dialogues, and list what is wrong")
    draft = jobs.add_parser("schema", help="draft a schema from labelled dialogues")
    for job in (check, draft):
        job.add_argument("file", help=_SOURCES)
        _split_flag(job, "train")
    check.add_argument("--schema", metavar="FILE", required=True, help="what the labels should fit")
    draft.add_argument("--domain", help="for slots that name none (default: the file's name)")
    draft.add_argument(
        "--out", type=Path, help="a new .yaml or .json file (default: standard output)"
    )
    _generate_flags(jobs.add_parser("generate", help="write labelled dialogues from a schema"))
    _label_flags(jobs.add_parser("label", help="label logs from their tool calls or with a model"))
    multiwoz = jobs.add_parser("multiwoz", help="build MultiWOZ with supporting spans")
    multiwoz.add_argument("--source", help="an archive, folder or URL (default: download 2.1)")
    multiwoz.add_argument(
        "--as-typed", metavar="SOURCE", help="add validation and test with the text of this source"
    )
    multiwoz.add_argument(
        "--acts", metavar="SOURCE", help="take turns' domains from this source's dialogue acts"
    )
    multiwoz.add_argument(
        "--unseen-names", action="store_true", help="add validation and test with new venue names"
    )
    multiwoz.add_argument("--out", default="multiwoz_sp", help="the folder (default: multiwoz_sp)")


def _train_flags(parser: ArgumentParser) -> None:
    help = "a file, or a bundled recipe such as METHOD/cpu (default: fine-tune --model)"
    parser.add_argument("recipe", nargs="?", help=help)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as epochs=3")
    default = "generated from --schema, else the recipe's sources, else multiwoz_sp"
    parser.add_argument("--data", help=f"{_SOURCES} (default: {default})")
    _schema_flag(parser, "the slots of your own dialogues")
    help = "labelled dialogues that choose the weights (default: a fifth of --data)"
    parser.add_argument("--validation", metavar="FILE", help=help)
    parser.add_argument("--model", help=f"{_MODEL} to fine-tune (default: {_FOR_SCHEMA})")
    help = f"also teach a faster model, such as {_WITHOUT_SCHEMA}, and save it in OUT/distilled"
    parser.add_argument("--distill-into", metavar="MODEL", help=help)
    parser.add_argument("--out", type=Path, help="the model's folder (default: runs/METHOD-RECIPE)")
    parser.add_argument("--push-to-hub", metavar="OWNER/NAME", help="publish the finished model")
    _private_flag(parser)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="hf-dst", description="Dialogue state tracking.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, job: str) -> ArgumentParser:
        return commands.add_parser(name, help=job, description=job, allow_abbrev=False)

    track = command("track", "states for a file of dialogues")
    track.add_argument("file", help=f"{_SOURCES}; - is JSON on standard input")
    _split_flag(track)
    _model_flags(track)
    _batch_flag(track, None, ", or 1 from a pipe")
    track.add_argument("--json", action="store_true", help="JSON Lines on a terminal too")
    track.add_argument("--out", type=Path, help="write this file, in the format of its extension")

    _model_flags(command("chat", "type turns, watch the state"))

    _serve_flags(command("serve", "track over HTTP, also as OpenAI's tool calling"))

    _data_jobs(command("data", "generate, label and check dialogues, or build a dataset folder"))

    _train_flags(command("train", "train or fine-tune a model, or resume its training"))

    evaluate = command("evaluate", "track labelled dialogues and score the result")
    _model_flags(evaluate)
    _scoring_flags(evaluate)
    _batch_flag(evaluate)
    evaluate.add_argument(
        "--oracle-domains", action="store_true", help="modulate by the labels' domains, not a guess"
    )
    evaluate.add_argument("--record", type=Path, metavar="DIR", help="add to the run record here")

    score = command("score", "score any tracker's predictions")
    score.add_argument("predictions", help="a file with id, turn and state; - is standard input")
    _scoring_flags(score)
    _schema_flag(score, "YAML or JSON schema of the slots to score (default: the dataset's)")

    report = command("report", "write an HTML page of a model's scores and mistakes")
    _model_flags(report)
    _labels_flags(report)
    _batch_flag(report)
    report.add_argument("--protocol", default="strict", help="strict (default) or fuzzy")
    report.add_argument("--out", type=Path, default="report.html", help="(default: report.html)")
    report.set_defaults(domain=None)

    export = command("export", "write a model as ONNX, in fp32 and int8")
    export.add_argument("--model", help=f"{_MODEL} (default: {_WITHOUT_SCHEMA})")
    export.add_argument("--out", type=Path, required=True, help="the folder to write")

    push = command("push", "publish a model or a dataset folder on the Hugging Face Hub")
    push.add_argument("repo_id", metavar="OWNER/NAME", help="the repository, made if it is new")
    what = push.add_mutually_exclusive_group(required=True)
    what.add_argument("--model", help=_MODEL)
    what.add_argument("--dataset", type=Path, metavar="DIR", help="a folder from `hf-dst data`")
    push.add_argument("--record", type=Path, metavar="DIR", help="the model's, for its card")
    _private_flag(push)
    push.add_argument("--revision", help="the branch, made if it is new (default: main)")
    push.add_argument("--create-pr", action="store_true", help="open a pull request")
    push.add_argument("--message", help="of the commit")

    study = command("experiment", "train and score the runs of a study, and draw its tables")
    study.add_argument("file", help="an experiment file, or the name of a bundled one")
    study.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for every model")
    study.add_argument("--recipe", default="cpu", help="each method's cpu (default) or paper")
    _dataset_flag(study)
    study.add_argument(
        "--out", type=Path, help="for records, tables and plots (default: runs/study-FILE-RECIPE)"
    )
    study.add_argument("--models", type=Path, help="for trained models (default: OUT/models)")
    study.add_argument("--only", action="append", metavar="RUN", help="just this run; repeatable")

    benchmark = command("benchmark", "measure speed and memory beside the bare encoder")
    benchmark.add_argument(
        "--model",
        action="append",
        help="a model's name or folder, or a recipe; repeatable (default: every tracker beside a "
        "paper's recipe, with --generator google/flan-t5-small and --streamed 10000)",
    )
    benchmark.add_argument("--reference", help="a folder or recipe that speed-ups are relative to")
    benchmark.add_argument("--generator", help="a text-to-text model to time generating the state")
    benchmark.add_argument("--streamed", type=int, help="dialogues for the first model to `track`")
    benchmark.add_argument("--only", choices=("training", "serving"), help="just this part")
    _dataset_flag(benchmark)
    benchmark.add_argument(
        "--dialogues", type=int, default=50, help="to train on, and to step through (default: 50)"
    )
    benchmark.add_argument(
        "--values", type=int, default=50_000, help="in the large ontology (default: 50000)"
    )
    benchmark.add_argument("--json", action="store_true", help="print every figure as JSON")
    return parser


def parse(argv: Sequence[str] | None) -> Namespace:
    """Parse a command line, or exit with the usage message if it is wrong."""
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if "overrides" in arguments and not any(word.startswith("-") for word in rest):
        arguments.overrides += rest  # overrides may follow the flags
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments
