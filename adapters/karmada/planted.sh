#!/usr/bin/env bash
# Plants bugs in a scratch copy of Karmada, one at a time, and says how soon --versus finds each.
set -euo pipefail

if [[ $# -ne 1 ]]; then
    echo "usage: $0 SIMULATE" >&2
    exit 2
fi
simulate=$1
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each is a name, a file of Karmada's, and a sed expression.
bugs=(
    "a change of taints wakes nobody|scheduler/event_handler.go|s/case oldCluster.Generation != .*/case oldCluster.Name == \"\":/"
    "a failed pass is not retried|scheduler/scheduler.go|s/s.queue.AddRateLimited(key)//"
    "terminating clusters are candidates|scheduler/core/generic_scheduler.go|s/if .*DeletionTimestamp.IsZero() {/if false {/"
    "NoSchedule taints are ignored|scheduler/framework/plugins/tainttoleration/taint_toleration.go|s/TaintEffectNoSchedule/TaintEffectNoExecute/"
    "the estimate forgets what is in use|estimator/client/general.go|s/allocatable.Sub(allocated)/_ = allocated/"
    "a scale-down is ignored|util/binding.go|s/replicasSum != /replicasSum < /"
    "a cluster's event wakes only one binding|scheduler/event_handler.go|s/s.onResourceBindingRequeue(binding, metrics.ClusterChanged)/&; return nil/"
)

module=github.com/karmada-io/karmada
(cd "$here" && go build -o "$work/released" .)
original=$(cd "$here" && go list -m -f '{{.Dir}}' $module)
mkdir "$work/karmada" "$work/adapter"
cp -R "$original"/{go.mod,pkg} "$work/karmada"
chmod -R u+w "$work/karmada"
cp "$here"/*.go "$here"/go.{mod,sum} "$work/adapter"
(cd "$work/adapter" && go mod edit -replace "$module=../karmada")

missed=0
for bug in "${bugs[@]}"; do
    IFS='|' read -r name file edit <<<"$bug"
    sed "$edit" "$original/pkg/$file" >"$work/karmada/pkg/$file"
    if cmp -s "$original/pkg/$file" "$work/karmada/pkg/$file"; then
        echo "$name: the edit changes nothing in this version of Karmada" >&2
        exit 2
    fi
    (cd "$work/adapter" && go build -o "$work/patched" .)
    cat "$original/pkg/$file" >"$work/karmada/pkg/$file"

    SECONDS=0 status=0
    for ((seed = 0; seed < 200 && status == 0; seed++)); do
        "$simulate" sweep "$here/stories/varied.toml" --seed $seed --seeds 1 --jobs 1 \
            --scheduler-command "'$work/patched'" --versus "'$work/released'" >"$work/output" 2>&1 || status=$?
    done
    case $status in
    0) echo "$name: MISSED in $seed seeds and ${SECONDS}s" && missed=1 ;;
    1) echo "$name: found in $seed seeds and ${SECONDS}s" ;;
    *)
        grep -q "not deterministic" "$work/output" || { cat "$work/output" && exit $status; }
        echo "$name: not deterministic in $seed seeds and ${SECONDS}s"
        ;;
    esac
done
exit $missed
