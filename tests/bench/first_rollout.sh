#!/usr/bin/env bash
# Times a first rollout by Stackfan and by Terragrunt, in turns, and prints the ratio of the medians.
# `./dev bench [REPEATS]` runs it with the tools set up. docs/performance.md gives the method.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
stackfan=$here/../../build/stackfan
repeats=${1:-5}
accounts=24
regions=(cn-north-4 ap-southeast-1)
instances=$((accounts * ${#regions[@]}))
jobs=2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

set_up_stackfan() {
    { echo id,ou; echo management,/; seq -f 'account%g,/' "$accounts"; } >"$1/org.csv"
}

run_stackfan() {
    export STACKFAN_HOME=$1/home STACKFAN_WORKERS=$jobs
    "$stackfan" init --org "$1/org.csv" --management-account management &&
        "$stackfan" set create baseline --template "$here/baseline" --var "out=$1/out" &&
        "$stackfan" instances create baseline --ou / "${regions[@]/#/--region=}" \
            --max-concurrent "$jobs" --tolerance $((jobs - 1))
}

# Terragrunt's fastest ordinary layout: the template is in each unit, so nothing is copied, and
# init links the providers from the same mirror.
set_up_terragrunt() {
    local account region unit
    printf 'provider_installation {\n  filesystem_mirror { path = "%s" }\n}\n' \
        "$STACKFAN_PROVIDER_MIRROR" >"$1/tofurc"
    for account in $(seq -f 'account%g' "$accounts"); do
        for region in "${regions[@]}"; do
            unit=$1/units/$account/$region
            mkdir -p "$unit"
            cp "$here/baseline/main.tf" "$unit"
            printf 'inputs = { stackfan_account_id = "%s", stackfan_region = "%s", out = "%s" }\n' \
                "$account" "$region" "$1/out" >"$unit/terragrunt.hcl"
        done
    done
}

run_terragrunt() {
    HOME=$1 TF_CLI_CONFIG_FILE=$1/tofurc "$TERRAGRUNT" run --all --non-interactive \
        --parallelism "$jobs" --tf-path "$STACKFAN_TOFU" --no-auto-provider-cache-dir \
        --working-dir "$1/units" -- apply
}

# measure TOOL: prints the milliseconds of one rollout from nothing, having checked its files.
measure() {
    local directory start end files
    directory=$(mktemp -d "$work/$1.XXXXXX")
    if [[ $1 == stackfan ]]; then set_up_stackfan "$directory"; else set_up_terragrunt "$directory"; fi
    start=$(date +%s%3N)
    if [[ $1 == stackfan ]]; then run_stackfan "$directory"; else run_terragrunt "$directory"; fi \
        >"$directory/log" 2>&1 || { cat "$directory/log" >&2; exit 1; }
    end=$(date +%s%3N)
    files=$(grep -l '"retention_days":30' "$directory"/out/*.json | wc -l)
    [[ $files -eq $instances ]] || { echo "$1 wrote $files policy files, not $instances" >&2; exit 1; }
    rm -rf "$directory"
    echo $((end - start))
}

median() {
    printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"
}

echo "First rollout of $instances instances, $jobs at once, on $(nproc) cores"
echo "$(TF_CLI_CONFIG_FILE=/dev/null "$STACKFAN_TOFU" version | sed -n 1p), $("$TERRAGRUNT" --version)"
ours=()
theirs=()
for round in $(seq "$repeats"); do
    time_ours=$(measure stackfan)
    time_theirs=$(measure terragrunt)
    ours+=("$time_ours")
    theirs+=("$time_theirs")
    echo "round $round: Stackfan $time_ours ms, Terragrunt $time_theirs ms"
done
awk -v ours="$(median "${ours[@]}")" -v theirs="$(median "${theirs[@]}")" 'BEGIN {
    printf "medians: Stackfan %.1f s, Terragrunt %.1f s\n", ours / 1000, theirs / 1000
    printf "Stackfan is %.2f times as fast (target: 2)\n", theirs / ours
}'
