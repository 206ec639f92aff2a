#!/usr/bin/env bash
# Runs examples/aws, unchanged, against moto on loopback, and asks moto where each resource landed.
# `./dev aws` runs it with the tools set up.
set -euo pipefail
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
recipe=$repository/examples/aws
regions=(eu-west-1 us-east-2)
unused_region=us-east-1
work=$(mktemp -d)
moto_pid=
trap '[[ -z $moto_pid ]] || kill "$moto_pid"; rm -rf "$work"' EXIT

step() { printf '\n== %s\n' "$*"; }

stackfan() { "$repository/build/stackfan" "$@"; }

# expect WHAT EXPECTED ACTUAL
expect() {
    if [[ $2 != "$3" ]]; then
        printf 'FAILED: %s\nexpected: %s\nactual:   %s\n' "$@" >&2
        exit 1
    fi
    echo "ok: $1"
}

# Nothing that could lead to the real AWS is inherited.
start_moto() {
    unset "${!AWS_@}" "${!MOTO_@}" "${!ORG_@}" ROLE_SECONDS {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
    export AWS_ACCESS_KEY_ID=fake-access-key AWS_SECRET_ACCESS_KEY=fake-secret-key AWS_REGION=$unused_region
    export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
    export AWS_EC2_METADATA_DISABLED=true CHECKPOINT_DISABLE=1
    # Moto knows no delegated administrators of StackSets.
    export ORG_SERVICE_PRINCIPAL=ssm.amazonaws.com
    : >"$work/moto.log"
    moto_server --host 127.0.0.1 --port 0 >>"$work/moto.log" 2>&1 &
    moto_pid=$!
    local deadline=$((SECONDS + 120))
    until AWS_ENDPOINT_URL=$(grep -om 1 'http://127\.0\.0\.1:[0-9]*' "$work/moto.log"); do
        if ! kill -0 "$moto_pid" || ((SECONDS > deadline)); then
            cat "$work/moto.log" >&2
            exit 1
        fi
        sleep 0.1
    done
    export AWS_ENDPOINT_URL
}

# moto ACCOUNT REGION SERVICE TARGET BODY: a header picks the account, so the recipe's keys play no part.
moto() {
    curl -qsS --fail-with-body "$AWS_ENDPOINT_URL" -H "x-moto-account-id: $1" -H "X-Amz-Target: $4" \
        -H "Authorization: AWS4-HMAC-SHA256 Credential=fake/20260101/$2/$3/aws4_request, SignedHeaders=host, Signature=0" \
        -H 'Content-Type: application/x-amz-json-1.1' -d "$5"
}

# organizations ACTION BODY
organizations() {
    moto "$management" us-east-1 organizations "AWSOrganizationsV20161128.$1" "$2"
}

# create_ou NAME PARENT
create_ou() {
    organizations CreateOrganizationalUnit "{\"Name\": \"$1\", \"ParentId\": \"$2\"}" | jq -er .OrganizationalUnit.Id
}

# create_account NAME PARENT
create_account() {
    local id
    id=$(organizations CreateAccount "{\"AccountName\": \"$1\", \"Email\": \"$1@example.com\"}" |
        jq -er .CreateAccountStatus.AccountId)
    organizations MoveAccount \
        "{\"AccountId\": \"$id\", \"SourceParentId\": \"$root\", \"DestinationParentId\": \"$2\"}" >/dev/null
    echo "$id"
}

create_organization() {
    local prod eu spare n
    management=123456789012 # moto gives unknown keys to this account
    organizations CreateOrganization '{"FeatureSet": "ALL"}' >/dev/null
    root=$(organizations ListRoots '{}' | jq -er '.Roots[0].Id')
    prod=$(create_ou prod "$root")
    eu=$(create_ou eu "$prod")
    slashed=$(create_ou r/d "$root")
    twin=$(create_ou r_d "$root")
    spare=$(create_ou spare "$root")
    audit=$(create_account audit "$prod")
    shop=$(create_account shop "$eu")
    closed=$(create_account closed "$eu")
    lab=$(create_account lab "$slashed")
    # Moto's pages hold 20.
    for n in {1..21}; do create_account "spare$n" "$spare" >/dev/null; done
    organizations CloseAccount "{\"AccountId\": \"$closed\"}" >/dev/null
    organizations TagResource \
        "{\"ResourceId\": \"$shop\", \"Tags\": [{\"Key\": \"tier\", \"Value\": \"gold \\\"é\\\"\"}]}" >/dev/null
    organizations RegisterDelegatedAdministrator \
        "{\"AccountId\": \"$audit\", \"ServicePrincipal\": \"$ORG_SERVICE_PRINCIPAL\"}" >/dev/null
    accounts=$(organizations ListAccounts '{}' | jq -er '.Accounts[].Id')
}

# with_failure COMMAND CODE SCRIPT: prints the script's status and output when that AWS command fails.
with_failure() {
    local output status=0
    mkdir -p "$work/failing"
    cat >"$work/failing/aws" <<EOF
#!/bin/sh
[ "\$2" = $1 ] || exec "$(command -v aws)" "\$@"
echo 'An error occurred ($2) when calling the operation' >&2
exit 254
EOF
    chmod +x "$work/failing/aws"
    output=$(PATH=$work/failing:$PATH "$recipe/$3" 2>/dev/null) || status=$?
    echo "$status$output"
}

check_directory() {
    local org=$work/org.json
    "$recipe/directory.sh" >"$org"
    expect "every page of accounts" "$(sort <<<"$accounts")" "$(jq -r '.accounts[].id' "$org")"
    expect "the administrators" "$management $audit" "$(jq -r '[.management_account] + .delegated_admins | join(" ")' "$org")"
    expect "OU names" "$(printf '%s\n' eu prod "r_d~$slashed" "r_d~$twin" spare | sort)" "$(jq -r '.units[].name' "$org" | sort)"
    expect "status" "$closed" "$(jq -r '.accounts[] | select(.status != "active").id' "$org")"
    expect "tags" "$shop gold \"é\"" "$(jq -r '.accounts[] | select(.tags != {}) | "\(.id) \(.tags.tier)"' "$org")"
    expect "a failed list prints nothing" 1 "$(with_failure list-accounts-for-parent AccessDeniedException directory.sh)"
    expect "a throttled first call" 75 "$(with_failure describe-organization TooManyRequestsException directory.sh)"
    expect "throttled tags print nothing" 75 "$(with_failure list-tags-for-resource TooManyRequestsException directory.sh)"
}

check_credentials() {
    local -x STACKFAN_ACCOUNT_ID=$shop STACKFAN_AGENCY=OrganizationAccountAccessRole STACKFAN_REGION=
    expect "no region gives no empty value" "$shop false" \
        "$("$recipe/credentials.sh" | jq -r '"\(.account_id) \(.env | has("AWS_REGION"))"')"
    expect "a refused role" 1 "$(with_failure assume-role AccessDenied credentials.sh)"
    expect "throttling" 75 "$(with_failure assume-role Throttling credentials.sh)"
    local -x STACKFAN_ADMINISTRATION_ACCOUNT_ID=$audit STACKFAN_ADMINISTRATION_AGENCY=Hop
    expect "a throttled first hop" 75 "$(with_failure assume-role Throttling credentials.sh)"
}

# Prints the account, region and name of every log group in the organization.
log_groups() {
    local account region
    for account in $accounts; do
        for region in "${regions[@]}" "$unused_region"; do
            moto "$account" "$region" logs Logs_20140328.DescribeLogGroups '{}' |
                jq -r --arg place "$account $region" '.logGroups[] | "\($place) \(.logGroupName)"' || return
        done
    done | sort
}

# expect_log_groups WHAT [ACCOUNT...]: each has its own in every region, and there are no others.
expect_log_groups() {
    local account region actual
    actual=$(log_groups)
    expect "$1" "$(for account in "${@:2}"; do
        for region in "${regions[@]}"; do echo "$account $region /audit/$account/$region"; done
    done | sort)" "$actual"
}

check_rollout() {
    local targets=(--ou /prod --ou "/r_d~$slashed" "${regions[@]/#/--region=}" --max-concurrent 2 --tolerance 1)
    export STACKFAN_HOME=$work/home
    mkdir -m 700 "$STACKFAN_HOME"
    cp "$recipe"/{config.yaml,directory.sh,credentials.sh} "$STACKFAN_HOME"
    stackfan org sync
    stackfan doctor
    stackfan set create baseline --template "$recipe/baseline"
    stackfan doctor baseline --ou /prod --region "${regions[0]}"
    expect_log_groups "doctor deploys nothing"

    step "Rollout"
    stackfan instances create baseline "${targets[@]}"
    expect_log_groups "each log group is in its own account and region, and in no other" "$audit" "$shop" "$lab"

    step "A SELF_MANAGED set, through two roles"
    stackfan set create chained --template "$recipe/baseline" --permission-model SELF_MANAGED
    local spare
    spare=$(jq -r '.accounts[] | select(.name == "spare21").id' "$work/org.json")
    stackfan instances create chained --account "$spare" "${regions[@]/#/--region=}"
    expect_log_groups "the second role's account gets them" "$audit" "$shop" "$lab" "$spare"

    step "Delete"
    stackfan instances delete chained --account "$spare" "${regions[@]/#/--region=}" --yes
    stackfan instances delete baseline "${targets[@]}" --yes
    expect_log_groups "nothing is left"
}

start_moto
aws --version
create_organization
step "directory.sh"
check_directory
step "credentials.sh"
check_credentials
step "Doctor"
check_rollout
step "Passed in $SECONDS s"
