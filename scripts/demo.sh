#!/usr/bin/env bash
# Set up, build the dataset, train a small model for a few minutes, then track and score with it.
# Usage: scripts/demo.sh [MULTIWOZ_ARCHIVE_OR_FOLDER]
set -euo pipefail
source="${1:+$(cd "$(dirname "$1")" && pwd)/$(basename "$1")}"
cd "$(dirname "$0")/.."
. scripts/environment.sh

local_copy="${HF_DST_CORPORA:-../shared/data}/multiwoz-2.1-tsv"
if [ -z "$source" ] && [ -d "$local_copy" ]; then source="$local_copy"; fi
if [ -n "${1:-}" ] || [ ! -f multiwoz_sp/manifest.json ]; then
  hf-dst data multiwoz ${source:+--source "$source"}
fi
hf-dst train sumbt/demo --out runs/demo
hf-dst track examples/dialogues.jsonl --model runs/demo
hf-dst evaluate --model runs/demo --data multiwoz_sp
