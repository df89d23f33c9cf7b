#!/usr/bin/env bash
# Builds the adapter, and holds it against itself, the karmada profile and the stories of upstream's bugs.
set -euo pipefail

if [[ $# -ne 1 ]]; then
    echo "usage: $0 SIMULATE" >&2
    exit 2
fi
simulate=$1
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
source "$here/../../.ci/expect.sh"

require_gofmt "$here"
(cd "$here" && go vet . && go build -buildvcs=false -o "$work/karmada" .)
real="'$work/karmada'"

# Two processes have to agree on everything, or --versus would report noise.
expect 0 ' 0 worse, 0 better, 0 with another placement' \
    sweep "$here/stories/races.toml" --seeds 4 --scheduler-command "$real" --versus "$real" --same
expect 0 '50 passed, 0 failed' \
    sweep "$here/stories/small.toml" --seeds 50 --scheduler-command "$real" --versus built-in --same
expect 1 ' [1-9][0-9]* worse' \
    sweep "$here/stories/varied.toml" --seeds 2 --scheduler-command "$real -plugins '*,-TaintToleration'" --versus "$real"

upstream=$here/../../scenarios/upstream
expect 0 '3 passed' "$upstream"/karmada-{api-wakes-nobody,fallback-wakes-nobody,relabelled-then-deleted}.toml --scheduler-command "$real"
expect 1 'found 1 on a, 3 on b' "$upstream/karmada-rebalance-repeats.toml" --scheduler-command "$real"
echo "karmada adapter: ok"
