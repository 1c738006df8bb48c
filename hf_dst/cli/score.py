"""`hf-dst score`."""

from argparse import Namespace

from hf_dst.cli.shared import print_scores
from hf_dst.core.errors import located
from hf_dst.core.files import read_json_lines
from hf_dst.core.schema import load_schema
from hf_dst.corpora.labeled import load_labeled
from hf_dst.scoring.alignment import collect
from hf_dst.scoring.protocols import Protocol
from hf_dst.scoring.score import score_states


def run(arguments: Namespace) -> None:
    protocol = Protocol(arguments.protocol, arguments.domain)
    predicted = collect(read_json_lines(arguments.predictions))
    data = load_labeled(arguments.data, arguments.split)
    gold = collect((arguments.data, dialogue) for dialogue in data.dialogues)
    schema = load_schema(arguments.schema) if arguments.schema else data.schema
    with located(arguments.predictions):
        scores = score_states(predicted, gold, schema, protocol)
    print_scores(scores, arguments)
