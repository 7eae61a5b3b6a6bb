#!/bin/sh
# Rebuilds the package's two models from the data folder of CONTRIBUTING.md, and scores them.
#
#     pipelines/models/build.sh DATA WORK
#
# It needs WordNet (Debian's wordnet-base). After a stop, the same command goes on where it was.
set -eu
DATA=$1 WORK=$2 HERE=$(dirname "$0")
RUNS="large base shipped" VECTORS=$DATA/vectors/glove.cc.300d.txt.gz
export PYTHONPATH=$HERE/../..${PYTHONPATH:+:$PYTHONPATH}
export KERASNLI_CACHE_MB=${KERASNLI_CACHE_MB:-30000}

train() {
    name=$1
    shift
    python -m kerasnli train "$HERE/$name.toml" --train "$WORK/mix/$name.jsonl" \
        --dev "$WORK/mix/$name-dev.jsonl" --out "$WORK/$name" "$@"
}

if [ ! -f "$WORK/mix/shipped-dev.jsonl" ]; then
    python -m pipelines.models.make_edits "$DATA" "$HERE/../../kerasnli/assets/parser" "$WORK/edits" $RUNS
    python -m pipelines.models.mix_large "$DATA" "$WORK/edits" "$WORK/mix"
    python -m pipelines.models.mix "$DATA" "$WORK/edits" "$WORK/mix" base shipped
fi
train large --precision bfloat16
python -m pipelines.ship large "$WORK/large"
train base --teacher large --vectors "$VECTORS"
if [ ! -d "$WORK/sized" ]; then
    python -m pipelines.ship shipped "$WORK/base"  # The second stage starts from the compact form.
    python -m pipelines.models.numerals shipped "$VECTORS" "$WORK/sized"
fi
train shipped --teacher large --init-from "$WORK/sized"
if [ ! -d "$WORK/calibrated" ]; then
    python -m pipelines.models.calibrate "$WORK/shipped" "$WORK/calibrated" "$WORK"/mix/*nli-dev.jsonl
fi
python -m pipelines.ship shipped "$WORK/calibrated"
python -m pipelines.models.score "$DATA" "$WORK/edits" shipped large
