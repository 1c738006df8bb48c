"""`hf-dst score`."""

from argparse import Namespace

from hf_dst.cli.shared import print_scores
from hf_dst.core.errors import located
from hf_dst.core.files import read_json_rows
from hf_dst.core.schema import load_schema
from hf_dst.corpora.labeled import load_labeled
from hf_dst.scoring.alignment import collect
from hf_dst.scoring.protocols import Protocol
from hf_dst.scoring.score import score_states


def run(arguments: Namespace) -> None:
    protocol = Protocol(arguments.protocol, arguments.domain)
    predicted = collect(read_json_rows(arguments.predictions))
    given = load_schema(arguments.schema) if arguments.schema else None
    data = load_labeled(arguments.data, arguments.split, given)
    gold = collect((arguments.data, dialogue) for dialogue in data.dialogues)
    with located(arguments.predictions):
        scores = score_states(predicted, gold, given or data.schema, protocol)
    print_scores(scores, arguments)
