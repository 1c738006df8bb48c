"""The commands and their flags. Each command runs from the module of its name."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from hf_dst import __version__


def _model_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--model", help="a folder or Hub id (default: the bundled model)")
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


def _dataset_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data", default="multiwoz_sp", help="dataset folder (default: multiwoz_sp)"
    )


def _scoring_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--data", required=True, help="a dataset folder or labelled JSON Lines")
    parser.add_argument("--split", help="which split of a dataset folder (default: test)")
    parser.add_argument("--protocol", default="strict", help="strict (default), fuzzy or zero-shot")
    parser.add_argument("--domain", help="the held-out domain of the zero-shot protocol")
    parser.add_argument("--by-slot", action="store_true", help="add a table of each slot's figures")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="hf-dst", description="Dialogue state tracking.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, job: str) -> ArgumentParser:
        return commands.add_parser(name, help=job, description=job, allow_abbrev=False)

    track = command("track", "states for a file of dialogues")
    track.add_argument("file", help="dialogues as JSON Lines; - is standard input")
    _model_flags(track)
    _batch_flag(track, None, ", or 1 from a pipe")
    track.add_argument("--json", action="store_true", help="JSON Lines on a terminal too")
    track.add_argument(
        "--out", type=Path, help="write JSON Lines to this file, whole or not at all"
    )

    _model_flags(command("chat", "type turns, watch the state"))

    data = command("data", "build a dataset folder")
    corpora = data.add_subparsers(dest="corpus", required=True, metavar="CORPUS")
    multiwoz = corpora.add_parser("multiwoz", help="MultiWOZ with supporting spans")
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

    train = command("train", "train a model, or resume its training")
    train.add_argument("recipe", help="a recipe file, or a bundled one such as sumbt/cpu")
    train.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as epochs=3")
    _dataset_flag(train)
    train.add_argument("--out", type=Path, help="the model's folder (default: runs/METHOD-RECIPE)")

    evaluate = command("evaluate", "track labelled dialogues and score the result")
    _model_flags(evaluate)
    _scoring_flags(evaluate)
    _batch_flag(evaluate)
    evaluate.add_argument(
        "--oracle-domains", action="store_true", help="modulate by the labels' domains, not a guess"
    )
    evaluate.add_argument("--record", type=Path, metavar="DIR", help="add to the run record here")

    score = command("score", "score any tracker's predictions")
    score.add_argument(
        "predictions", help="JSON Lines with id, turn and state; - is standard input"
    )
    _scoring_flags(score)
    _schema_flag(score, "YAML or JSON schema of the slots to score (default: the dataset's)")

    export = command("export", "write a streaming model as ONNX, in fp32 and int8")
    export.add_argument("--model", help="a folder or Hub id (default: the bundled model)")
    export.add_argument("--out", type=Path, required=True, help="the folder to write")

    study = command("experiment", "train and score the runs of a study, and draw its tables")
    study.add_argument("file", help="an experiment file, or a bundled one such as savn")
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
        help="a trained folder, a recipe or `bundled`; repeatable (default: every tracker, with "
        "the next three flags at savn/paper, google/flan-t5-small and 10000)",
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
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if "overrides" in arguments and not any(word.startswith("-") for word in rest):
        arguments.overrides += rest  # overrides may follow the flags
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments
