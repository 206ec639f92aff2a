# Reviews a merge request in one comment, and applies that review on merge. Copy this to
# .gitlab-ci.yml, and fleet.sh to the repository's root. The runner needs stackfan, git, curl and jq,
# and a way to the server.
#
# sso.pipelines in the server's config.yaml gives each job a role by the claims of its ID token.
# Define these CI/CD variables:
#   STACKFAN_ENDPOINT  for every environment
#   GITLAB_TOKEN       for fleet-preview: a project access token with the role Reporter and the scope
#                      api. A job's own token cannot comment.
default:
  id_tokens:
    STACKFAN_ID_TOKEN:
      aud: $STACKFAN_ENDPOINT

preview:
  rules:
    # Planning runs the branch's code, which can read each account. So never for a fork.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  environment:
    name: fleet-preview
    action: prepare
  # The review of an older commit must not overwrite that of a newer one.
  interruptible: true
  resource_group: fleet-preview-$CI_MERGE_REQUEST_IID
  script:
    - ./fleet.sh preview

apply:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment:
    name: fleet
  resource_group: fleet
  script:
    - ./fleet.sh apply
