"""`hf-dst evaluate`."""

from argparse import Namespace
from pathlib import Path

from hf_dst.cli.shared import load_tracker, print_scores
from hf_dst.core.errors import DSTError
from hf_dst.core.schema import load_schema
from hf_dst.corpora.holdout import schema_with
from hf_dst.corpora.labeled import checksum, load_labeled
from hf_dst.report.record import add_result, open_record
from hf_dst.scoring.calibration import calibration, judged_changes
from hf_dst.scoring.score import score
from hf_dst.tracking.evaluation import predict
from hf_dst.tracking.tracker import BUNDLED_MODEL


def run(arguments: Namespace) -> None:
    data = load_labeled(arguments.data, arguments.split)
    is_altered = arguments.schema or arguments.normalizer not in (None, "none")
    is_altered = is_altered or arguments.modulation_beta is not None or arguments.oracle_domains
    if arguments.record and (is_altered or data.schema is None):
        raise DSTError("a record is of a dataset folder and the model as saved; leave out --record")
    schema = load_schema(arguments.schema) if arguments.schema else data.schema
    rules = {"schema": schema, "protocol": arguments.protocol, "domain": arguments.domain}
    score(data.dialogues, data.dialogues, resamples=0, **rules)  # refuse before tracking, not after

    tracker = load_tracker(arguments)
    if arguments.domain and data.schema and not arguments.schema:
        whole = schema_with(tracker.schema, data.schema, arguments.domain)
        tracker = tracker if whole is tracker.schema else load_tracker(arguments, whole)
    record = None
    if arguments.record:
        record = open_record(
            arguments.record, Path(arguments.model or BUNDLED_MODEL), tracker.fingerprint
        )
    oracle = arguments.oracle_domains
    predictions = predict(tracker, data.dialogues, arguments.batch_size, oracle_domains=oracle)
    scores = score(predictions, data.dialogues, **rules)
    if oracle:
        scores["oracle_domains"] = True
    if arguments.protocol == "strict":
        scores["calibration"] = calibration(judged_changes(predictions, data.dialogues))
    if record:
        setup = {
            "split": arguments.split or "test",
            "data_checksum": checksum(data.dialogues),
            "normalized": "normalizer" in record and arguments.normalizer is None,
            "backend": arguments.backend,
        }
        add_result(arguments.record, record, setup | scores, predictions)
    print_scores(scores, arguments)
