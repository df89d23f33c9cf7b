# Helpers for the check.sh scripts, which set $simulate and $work.

fail() {
    echo "$0: $1" >&2
    exit 1
}

# Runs simulate with the remaining arguments. It has to exit with that status and print that pattern.
expect() {
    local want=$1 pattern=$2 status=0
    shift 2
    "$simulate" "$@" >"$work/output" 2>&1 || status=$?
    cat "$work/output"
    [[ $status -eq $want ]] || fail "simulate $* exited with $status instead of $want"
    grep -Eq -e "$pattern" "$work/output" || fail "simulate $* did not print /$pattern/"
}

require_gofmt() {
    local unformatted
    unformatted=$(gofmt -l "$1")
    [[ -z $unformatted ]] || fail "gofmt would change $unformatted"
}
