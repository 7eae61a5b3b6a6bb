#!/bin/sh
# Rebuilds the package's two models from the data folder of CONTRIBUTING.md, and scores them.
#
#     pipelines/models/build.sh DATA WORK
#
# It needs WordNet (Debian's wordnet-base). After a stop, the same command goes on where it was.
set -eu
DATA=$1 WORK=$2 HERE=$(dirname "$0")
RUNS="broad large fine base shipped" VECTORS=$DATA/vectors/glove.cc.300d.txt.gz
export PYTHONPATH=$HERE/../..${PYTHONPATH:+:$PYTHONPATH}
export KERASNLI_CACHE_MB=${KERASNLI_CACHE_MB:-30000}

train() {
    name=$1
    shift
    python -m kerasnli train "$HERE/$name.toml" --train "$WORK/mix/$name.jsonl" \
        --dev "$WORK/mix/$name-dev.jsonl" --out "$WORK/$name" "$@"
}

temper() {
    first=$WORK/$1 second=$WORK/$2 out=$WORK/$3
    shift 3
    [ -d "$out" ] || python -m pipelines.models.temper "$first" "$second" "$out" "$@"
}

if [ ! -f "$WORK/mix/shipped-dev.jsonl" ]; then
    python -m pipelines.models.make_edits "$DATA" "$HERE/../../kerasnli/assets/parser" "$WORK/edits" $RUNS
    python -m pipelines.models.mix_large "$DATA" "$WORK/edits" "$WORK/mix" broad large fine
    python -m pipelines.models.mix "$DATA" "$WORK/edits" "$WORK/mix" base shipped
fi
train broad --precision bfloat16
train large --precision bfloat16 --init-from "$WORK/broad"
temper broad large blended 0.35 0.9 1.65 1 0.7 0 -0.5
train fine --precision bfloat16 --init-from "$WORK/blended"
train rules --precision bfloat16 --init-from "$WORK/fine"
temper blended rules tempered 0.25 1 1.65 0.8 0.35 0 0
python -m pipelines.ship large "$WORK/tempered"
train base --teacher large-trees --vectors "$VECTORS"
if [ ! -d "$WORK/sized" ]; then
    python -m pipelines.ship shipped "$WORK/base"  # The second stage starts from the compact form.
    python -m pipelines.models.numerals shipped "$VECTORS" "$WORK/sized"
fi
train shipped --teacher large-trees --init-from "$WORK/sized"
if [ ! -d "$WORK/calibrated" ]; then
    python -m pipelines.models.calibrate "$WORK/shipped" "$WORK/calibrated" "$WORK"/mix/*nli-dev.jsonl
fi
python -m pipelines.ship shipped "$WORK/calibrated"
python -m pipelines.models.score "$DATA" "$WORK/edits" shipped large
