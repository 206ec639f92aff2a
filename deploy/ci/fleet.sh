#!/usr/bin/env bash
# fleet.sh preview|apply [MANIFEST]. The manifest is fleet.yaml by default.
#
# preview  Plans the manifest, and prints the review as Markdown. In a pull request on GitHub or a
#          merge request on GitLab, it also keeps the review in one comment.
# apply    Applies the newest review of the same content, and nothing else.
#
# It needs stackfan and STACKFAN_ENDPOINT. It calls as the job itself, by STACKFAN_ID_TOKEN, which on
# GitHub it fetches; or else with STACKFAN_ACCESS_KEY and STACKFAN_SECRET_KEY. The comment needs curl,
# jq, and GITHUB_TOKEN or GITLAB_TOKEN. It exits as stackfan does, with 1 if the comment cannot be
# written, and with 2 if the job's branch has moved on to another commit.
set -euo pipefail

manifest=${2:-fleet.yaml}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Jobs can run out of order, and an old one can be run again. Its preview would replace the comment
# on a newer commit, and its apply could undo a later merge.
refuse_if_outdated() {
    local branch='' commit='' tip
    if [[ -n ${GITHUB_HEAD_REF:-} ]]; then
        branch=$GITHUB_HEAD_REF commit=$(jq -r .pull_request.head.sha "$GITHUB_EVENT_PATH")
    elif [[ ${GITHUB_REF:-} == refs/heads/* ]]; then
        branch=${GITHUB_REF#refs/heads/} commit=$GITHUB_SHA
    elif [[ -n ${GITLAB_CI:-} ]]; then
        branch=${CI_MERGE_REQUEST_SOURCE_BRANCH_NAME:-${CI_COMMIT_BRANCH:-}}
        commit=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
    fi
    [[ -n $branch ]] || return 0
    tip=$(GIT_TERMINAL_PROMPT=0 git ls-remote origin "refs/heads/$branch" 2>/dev/null |
        awk -v ref="refs/heads/$branch" '$2 == ref { print $1 }') || true
    if [[ -z $tip ]]; then
        echo "fleet.sh: git cannot read $branch from origin, so this job may not be its newest." >&2
    elif [[ $tip != "$commit" ]]; then
        echo "fleet.sh: $branch has moved on to ${tip:0:12}, so nothing was done. Run that commit's job." >&2
        exit 2
    fi
}

# GitHub gives a job its ID token only on request. The login that it buys ends with this script.
fetch_id_token() {
    [[ -z ${STACKFAN_ACCESS_KEY:-}${STACKFAN_ID_TOKEN:-} && -n ${ACTIONS_ID_TOKEN_REQUEST_URL:-} ]] || return 0
    printf 'Authorization: Bearer %s\n' "$ACTIONS_ID_TOKEN_REQUEST_TOKEN" >"$scratch/headers"
    STACKFAN_ID_TOKEN=$(curl --silent --show-error --fail --max-time 60 --header "@$scratch/headers" --get \
        --data-urlencode "audience=${STACKFAN_AUDIENCE:-$STACKFAN_ENDPOINT}" --url "$ACTIONS_ID_TOKEN_REQUEST_URL" |
        jq -er .value) || {
        echo "fleet.sh: GitHub gave no ID token; the job needs the permission id-token: write." >&2
        exit 1
    }
    export STACKFAN_ID_TOKEN XDG_STATE_HOME=$scratch
    trap 'stackfan logout --endpoint "$STACKFAN_ENDPOINT" >/dev/null 2>&1 || true; rm -rf "$scratch"' EXIT
}

# forge METHOD URL [CURL_OPTION...]: prints the answer. The token is in a file, where ps cannot show it.
forge() {
    if ! curl --silent --show-error --fail-with-body --max-time 60 --header "@$scratch/headers" \
        --request "$1" "${@:3}" --url "$2" >"$scratch/answer"; then
        echo "fleet.sh: $1 $2 failed, so the comment does not show this review: $(head -c 500 "$scratch/answer")" >&2
        return 1
    fi
    cat "$scratch/answer"
}

# write_comment LIST_URL ITEMS_URL UPDATE_METHOD AUTHOR
write_comment() {
    local page found id count=100 method=POST url=$1
    # Each manifest of a repository has a comment of its own.
    # shellcheck disable=SC2016 # These are jq's variables.
    local marker='"<!-- stackfan review of \($manifest | @uri) -->" as $marker |'
    for ((page = 1; count == 100; page++)); do
        forge GET "$1?per_page=100&page=$page" >"$scratch/page"
        # Anyone can post the marker, and could later edit such a comment. So the author must match too.
        found=$(jq -r --arg manifest "$manifest" --arg author "$4" "$marker"'
            [length, first(.[] | select((.user.login // .author.username) == $author and (.body | startswith($marker))) | .id)]
            | @tsv
        ' "$scratch/page")
        read -r count id <<<"$found"
        if [[ -n $id ]]; then
            method=$3 url=$2/$id
            break
        fi
    done
    jq -Rs --arg manifest "$manifest" "$marker"'{body: ($marker + "\n\n" + .)}' "$scratch/review.md" >"$scratch/body"
    forge "$method" "$url" --header 'Content-Type: application/json' --data-binary "@$scratch/body" >/dev/null
}

comment_on_github() {
    local number issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
    number=$(jq -r '.pull_request.number // empty' "$GITHUB_EVENT_PATH")
    [[ -n $number ]] || return 0
    printf 'Authorization: Bearer %s\nAccept: application/vnd.github+json\n' \
        "${GITHUB_TOKEN:?the comment needs it}" >"$scratch/headers"
    write_comment "$issues/$number/comments" "$issues/comments" PATCH "${COMMENT_AUTHOR:-github-actions[bot]}"
}

comment_on_gitlab() {
    local author notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
    printf 'PRIVATE-TOKEN: %s\n' "${GITLAB_TOKEN:?the comment needs a token with the api scope}" >"$scratch/headers"
    author=$(forge GET "$CI_API_V4_URL/user" | jq -r .username)
    write_comment "$notes" "$notes" PUT "$author"
}

comment() {
    if [[ -n ${GITHUB_EVENT_PATH:-} ]]; then
        comment_on_github
    elif [[ -n ${CI_MERGE_REQUEST_IID:-} ]]; then
        comment_on_gitlab
    fi
}

# A cancelled job stops its planning, since a merge never applies a stopped review.
cancel() {
    trap '' INT TERM
    kill "$!" 2>/dev/null || true
    wait
    exit 1
}

preview() {
    local status=0
    # If the job dies, the merge may still find its review. So the earlier one leaves the comment first.
    printf '## No review yet\n\nDo not merge until a review replaces this. If its job has ended, run it again.\n' \
        >"$scratch/review.md"
    comment
    fetch_id_token
    stackfan apply -f "$manifest" --preview --diff --format markdown --endpoint "$STACKFAN_ENDPOINT" \
        >"$scratch/review.md" &
    trap cancel INT TERM
    wait "$!" || status=$?
    trap - INT TERM
    [[ -s $scratch/review.md ]] ||
        printf '## The manifest could not be reviewed\n\nThe log of the job says why.\n' >"$scratch/review.md"
    cat "$scratch/review.md"
    [[ -z ${GITHUB_STEP_SUMMARY:-} ]] || cat "$scratch/review.md" >>"$GITHUB_STEP_SUMMARY"
    comment
    exit "$status"
}

apply() {
    local status=0
    fetch_id_token
    # With --reviewed, --yes consents only to the removals that the review listed. Any other removal
    # of instances waits for approval, and any other deletion of a set or a schedule is refused.
    { stackfan apply -f "$manifest" --reviewed auto --yes --endpoint "$STACKFAN_ENDPOINT" 2>&1 >&3 |
        tee "$scratch/errors" >&2; } 3>&1 || status=$?
    if [[ $status -eq 2 ]] && grep -q 'apply --preview' "$scratch/errors"; then
        cat >&2 <<'END'

fleet.sh: no review shows what this commit would do, so nothing was applied. That happens when
something else was merged or changed after the last preview. Open a pull request from this commit;
an empty commit is enough. Its comment shows all that is still to do, and its merge applies that.
END
    fi
    exit "$status"
}

case ${1:-} in
preview | apply)
    : "${STACKFAN_ENDPOINT:?name the server}"
    refuse_if_outdated
    "$1"
    ;;
*)
    echo "Usage: fleet.sh preview|apply [MANIFEST]" >&2
    exit 2
    ;;
esac
