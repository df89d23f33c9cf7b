#!/usr/bin/env bash
# Checks the examples beside this file against the real engines, on loopback.
#
#     examples/many-machines/check.sh target/release/simulate [slurm] [kubernetes] [github]
#
# With no names, all three are checked. On PATH, each needs:
#   slurm       slurmctld, slurmd, sbatch, squeue, sinfo, scontrol, scancel, munged, python3
#               (Debian: slurmctld slurmd slurm-client munge)
#   kubernetes  etcd, kube-apiserver, kubectl, openssl, jq, python3
#               (conda-forge: etcd kubernetes-server kubernetes-client)
#   github      actionlint (conda-forge: actionlint)
#
# The daemons have their own ports, keys and state, and are stopped on exit. No existing cluster is used.
set -euo pipefail

fail() {
    echo "FAIL  $*" >&2
    exit 1
}

if [[ ! -f ${1:-} || ! -x $1 ]]; then
    echo "usage: $0 SIMULATE [slurm] [kubernetes] [github]" >&2
    exit 2
fi
here=$(cd "$(dirname "$0")" && pwd)
binary=$(realpath "$1")
shift
[[ $# -gt 0 ]] || set -- slurm kubernetes github

work=$(mktemp -d)
daemons=()
PATH=$work/bin:$PATH:/usr/sbin

stop_daemons() {
    local at
    if [[ ${SLURM_CONF:-} == "$work"/* ]]; then
        timeout 5 scancel --user="$(id -un)" 2>/dev/null || true
        unset SLURM_CONF
    fi
    for ((at = ${#daemons[@]} - 1; at >= 0; at--)); do
        kill "${daemons[at]}" 2>/dev/null || continue
        timeout 10 tail --pid="${daemons[at]}" -s 0.1 -f /dev/null || kill -KILL "${daemons[at]}" || true
    done
    wait
    daemons=()
}

clean_up() {
    local status=$?
    stop_daemons
    if [[ $status -eq 0 ]]; then rm -rf "$work"; else echo "the logs are in $work" >&2; fi
}
trap clean_up EXIT
trap 'exit 130' INT TERM

need() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null || fail "$tool is not on PATH; the top of $0 says what to install"
    done
}

start() {
    "$@" >"$work/$1.log" 2>&1 &
    daemons+=($!)
}

# await WHAT COMMAND...
await() {
    local what=$1 deadline=$((SECONDS + 90)) daemon
    shift
    until "$@" >/dev/null 2>&1; do
        for daemon in "${daemons[@]}"; do
            kill -0 "$daemon" 2>/dev/null || fail "a daemon died before $what"
        done
        ((SECONDS < deadline)) || fail "timed out before $what"
        sleep 0.3
    done
}

free_ports() {
    python3 -c 'import socket, sys
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(int(sys.argv[1]))]
print(*(one.getsockname()[1] for one in held))' "$1"
}

# exits STATUS COMMAND...
exits() {
    local expected=$1 status=0
    shift
    "$@" >"$work/last.log" 2>&1 || status=$?
    [[ $status -eq $expected ]] || fail "$* exited $status, not $expected: $(tail -n 5 "$work/last.log")"
}

same_as_unsplit() {
    diff -r unsplit "$1" >"$work/diff.log" || fail "$1 differs from the unsplit sweep"
}

# One point fails and one passes, so partitions exit 1. The runs do not divide evenly.
sweep_unsplit() {
    mkdir bin
    ln -s "$binary" bin/simulate
    cat >story.toml <<'TOML'
sweep = { seeds = 25, vary = { capacity_scale = [1, 2] } }
cluster = [{ name = "eu", count = 4, capacity = { cpu = 10 } }]
workload = [{ name = "web", replicas = 32, resources = { cpu = 1 } }]
chaos = [{ action = "crash", cluster = "eu", for = "5m..30m", every = "40m", max_at_once = 2, until = "1h" }]
TOML
    exits 1 simulate sweep story.toml --jobs 1 --out unsplit
}

node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }
queue_is_empty() { local jobs && jobs=$(squeue --noheader) && [[ -z $jobs ]]; }
slurm_exits() { scontrol --oneliner show job "$1" | grep -o ' ExitCode=[0-9:]*' | cut -d= -f2 | sort -u; }

start_slurm() {
    local host address controller_port node_port
    host=$(hostname -s)
    # Slurm listens either everywhere or on the address of the host's name.
    address=$(python3 -c 'import socket; print(socket.gethostbyname(socket.gethostname()))')
    [[ $address == 127.* ]] || fail "this host's name resolves to $address, so Slurm would not stay on loopback"
    read -r controller_port node_port < <(free_ports 2)
    mkdir slurm slurm/state slurm/spool
    (umask 077 && head -c 128 /dev/urandom >slurm/munge.key)
    cat >slurm/slurm.conf <<CONF
ClusterName=check
SlurmctldHost=$host($address)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$work/slurm/munge.socket
StateSaveLocation=$work/slurm/state
SlurmdSpoolDir=$work/slurm/spool
SlurmctldPidFile=$work/slurm/slurmctld.pid
SlurmdPidFile=$work/slurm/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=$address CPUs=2
PartitionName=check Nodes=ALL Default=YES State=UP
CONF
    unset "${!SBATCH_@}" "${!SLURM_@}" "${!SQUEUE_@}" "${!SINFO_@}" "${!SCANCEL_@}"
    export SLURM_CONF=$work/slurm/slurm.conf
    # --force, because the socket's folder is private.
    start munged --foreground --force --socket="$work/slurm/munge.socket" --key-file="$work/slurm/munge.key" \
        --pid-file="$work/slurm/munged.pid" --seed-file="$work/slurm/munged.seed"
    await "munged listened" test -S slurm/munge.socket
    start slurmctld -D
    start slurmd -D -N "$host"
    await "the node was idle" node_is_idle
}

check_slurm() {
    need slurmctld slurmd sbatch squeue sinfo scontrol scancel munged python3
    start_slurm
    local merge array
    merge=$("$here/slurm/submit.sh" 4 on-slurm story.toml)
    await "the jobs ended" queue_is_empty
    # Ids start at 1 on a new controller.
    array=1
    [[ $(slurm_exits "$array") == 0:0 ]] || fail "a partition with failing runs failed its Slurm task"
    [[ $(slurm_exits "$merge") == 1:0 ]] || fail "the merge job did not exit 1"
    same_as_unsplit on-slurm/report
    echo "ok    slurm: an array of 4 and its merge give the bytes of the unsplit sweep ($(slurmd -V))"

    merge=$("$here/slurm/submit.sh" 1 bad-on-slurm absent.toml)
    await "the jobs with bad input ended" queue_is_empty
    [[ $(slurm_exits "$merge") == 2:0 ]] || fail "the merge job did not exit 2 after a lost partition"
    echo "ok    slurm: after a lost partition, the merge still runs, and fails"
    stop_daemons
}

kube() { kubectl --kubeconfig="$work/kube/config" --cache-dir="$work/kube/cache" --request-timeout=20s "$@"; }

start_kubernetes() {
    local client_port peer_port api_port token
    read -r client_port peer_port api_port < <(free_ports 3)
    local client=http://127.0.0.1:$client_port peer=http://127.0.0.1:$peer_port
    mkdir kube
    token=$(openssl rand -hex 16)
    echo "$token,check,check,system:masters" >kube/tokens.csv
    openssl genrsa -out kube/accounts.key 2048 2>/dev/null
    start etcd --data-dir=kube/etcd --listen-client-urls="$client" --advertise-client-urls="$client" \
        --listen-peer-urls="$peer" --initial-advertise-peer-urls="$peer" --initial-cluster="default=$peer"
    start kube-apiserver --etcd-servers="$client" --bind-address=127.0.0.1 --secure-port="$api_port" \
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24 \
        --cert-dir=kube --token-auth-file=kube/tokens.csv --authorization-mode=RBAC --service-account-issuer=check \
        --service-account-key-file=kube/accounts.key --service-account-signing-key-file=kube/accounts.key
    await "the API server made its certificate" test -s kube/apiserver.crt
    {
        kube config set-cluster check --server="https://127.0.0.1:$api_port" --certificate-authority=kube/apiserver.crt
        kube config set-credentials check --token="$token"
        kube config set-context check --cluster=check --user=check
        kube config use-context check
    } >/dev/null
    await "the API server was ready" kube get --raw=/readyz
    await "the default namespace existed" kube get namespace default
}

# run_container JOB.json NAME=VALUE...: the command and environment that the API server holds, with these on top.
run_container() {
    local words variables container='.spec.template.spec.containers[0]'
    mapfile -d '' words < <(jq -j "$container"' | (.command + .args)[] + "\u0000"' "$1")
    mapfile -t variables < <(jq -r "$container"'.env[] | .name + "=" + .value' "$1")
    env "${variables[@]}" "${@:2}" "${words[@]}"
}

check_kubernetes() {
    need etcd kube-apiserver kubectl openssl jq python3
    start_kubernetes
    local job index
    for job in sweep merge; do
        kube create --validate=strict --warnings-as-errors -f "$here/kubernetes/$job.yaml" -o json >"kube/$job.json" ||
            fail "the API server refused $job.yaml"
    done
    [[ $(jq -r .spec.completionMode kube/sweep.json) == Indexed ]] || fail "the Job is not Indexed"
    echo "ok    kubernetes: the API server accepts both Jobs ($(kube-apiserver --version))"
    stop_daemons

    local small=(SCENARIO=story.toml SEEDS=25 RESULTS=on-kubernetes)
    for ((index = 0; index < $(jq .spec.completions kube/sweep.json); index++)); do
        exits 0 run_container kube/sweep.json "${small[@]}" JOB_COMPLETION_INDEX=$index
    done
    exits 1 run_container kube/merge.json "${small[@]}"
    same_as_unsplit on-kubernetes/report
    exits 2 run_container kube/sweep.json "${small[@]}" SCENARIO=absent.toml JOB_COMPLETION_INDEX=0
    echo "ok    kubernetes: their commands, run here for each index, give the bytes of the unsplit sweep"
}

check_github() {
    need actionlint
    awk '/^```/ { inside = 0 } /^# \.github\/workflows\// { inside = ++count } inside { print >("from-docs-" inside ".yml") }' \
        "$here/../../docs/ci.md"
    [[ -s from-docs-1.yml ]] || fail "docs/ci.md has no GitHub workflow"
    actionlint "$here/github/sweep.yml" from-docs-*.yml || fail "actionlint found problems"
    echo "ok    github: actionlint accepts the matrix and the jobs in docs/ci.md"
}

cd "$work"
sweep_unsplit
for engine; do
    declare -F "check_$engine" >/dev/null || fail "there is no check named $engine"
    "check_$engine"
done
