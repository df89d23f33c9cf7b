#!/usr/bin/env bash
# Builds the Go scheduler, and checks that it passes a sweep and that its planted bug is found and shrunk.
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
(cd "$here" && go vet . && go build -buildvcs=false -o "$work/scheduler" .)

sound="'$work/scheduler'"
forgetful="$sound -forget-terminating"
sweep=(sweep "$here/chaos.toml" --seeds 50)

expect 0 '50 passed, 0 failed' "${sweep[@]}" --scheduler-command "$sound"
expect 1 'misplacement: [0-9]+ terminating_cluster' "${sweep[@]}" --scheduler-command "$forgetful"
seed=$(sed -En 's/^ *replay .* --seed ([0-9]+)$/\1/p' "$work/output")
[[ -n $seed ]] || fail "the sweep named no seed to replay"

small=$work/small.toml
expect 0 'terminating_cluster' shrink "$here/chaos.toml" --seed "$seed" -o "$small" --scheduler-command "$forgetful"
entries=$(grep -c '^\[\[' "$small")
[[ $entries -le 6 ]] || fail "the shrunk scenario still has $entries entries"
if grep -Eq '^(\[\[chaos\]\]|count = )' "$small"; then
    fail "the shrunk scenario still has chaos or a group"
fi

# The shrunk file expects its finding, so it passes with the bug and fails without it.
expect 0 'expected .*terminating_cluster' "$small" --scheduler-command "$forgetful"
expect 1 'terminating_cluster: expected 1, found 0' "$small" --scheduler-command "$sound"
echo "go-scheduler: ok"
