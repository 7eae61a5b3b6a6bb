#!/bin/sh
# Rebuilds the package's two models from the data folder of docs/development.md, and scores them.
#
#     pipelines/models/build.sh DATA WORK
#
# It needs WordNet (Debian's wordnet-base). After a stop, the same command goes on where it was.
set -eu
DATA=$1 WORK=$2 HERE=$(dirname "$0")
PRECISION=${PRECISION:-bfloat16}  # For `large`. Set it to float32 on a CPU that lacks bfloat16.
export KERASNLI_CACHE_MB=${KERASNLI_CACHE_MB:-30000}

train() {
    name=$1
    shift
    python -m kerasnli train "$HERE/$name.toml" --train "$WORK/mix/$name.jsonl" \
        --dev "$WORK/mix/$name-dev.jsonl" --out "$WORK/$name" "$@"
    python "$HERE/../ship.py" "$name" "$WORK/$name"
}

if [ ! -f "$WORK/mix/shipped-dev.jsonl" ]; then
    python "$HERE/edits.py" "$DATA" "$HERE/../../kerasnli/assets/parser" "$WORK/edits" large shipped
    python "$HERE/mix.py" "$DATA" "$WORK/edits" "$WORK/mix" large shipped
fi
train large --precision "$PRECISION"
train shipped --teacher large --vectors "$DATA/vectors/glove.cc.300d.txt.gz"
python "$HERE/score.py" "$DATA" "$WORK/edits" shipped large
