#!/usr/bin/env bash
# Set up, then track a file of dialogues with the bundled model.
# Usage: scripts/demo.sh [DIALOGUES]
set -euo pipefail
file="${1:+$(cd "$(dirname "$1")" && pwd)/$(basename "$1")}"
cd "$(dirname "$0")/.."
. scripts/environment.sh
hf-dst track "${file:-examples/dinner.jsonl}"
