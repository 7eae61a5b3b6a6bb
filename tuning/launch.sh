#!/usr/bin/env bash
# Runs one search on this host and others. For the GPUs of one host, `--workers N` is enough.
#
#   tuning/launch.sh ADDRESS:PORT WORKERS [HOST...] -- ARGUMENTS OF kerasnli tune
#   tuning/launch.sh 10.0.0.1:8470 4 gpu2 gpu3 -- tuning/paper.toml --out searches/paper
#
# ADDRESS is this host's, and the port has no authentication: use a trusted network. Each host runs
# WORKERS workers, and must see the current folder at the same path. Set KERASNLI if the command is
# not on the hosts' PATH, and REMOTE_SHELL to use something other than ssh.
set -euo pipefail

usage() {
    echo "usage: $0 ADDRESS:PORT WORKERS [HOST...] -- ARGUMENTS OF kerasnli tune" >&2
    exit 2
}

(($# >= 3)) || usage
address=$1 workers=$2 hosts=()
shift 2
while (($#)) && [[ $1 != -- ]]; do
    hosts+=("$1")
    shift
done
(($# >= 2)) || usage
shift

read -ra kerasnli <<<"${KERASNLI:-kerasnli}"
read -ra remote_shell <<<"${REMOTE_SHELL:-ssh -n -o BatchMode=yes}"
tune=("${kerasnli[@]}" tune "$@" --workers "$workers")

# Joined workers wait for the chief to start, and end when it finishes or falls silent.
for host in ${hosts[@]+"${hosts[@]}"}; do
    "${remote_shell[@]}" "$host" \
        "cd $(printf %q "$PWD") && $(printf '%q ' "${tune[@]}" --join "$address")" &
done
exec "${tune[@]}" --listen "$address"
