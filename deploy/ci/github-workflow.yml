# Reviews a pull request in one comment, and applies that review on merge. Copy this to
# .github/workflows/fleet.yml, and fleet.sh to the repository's root. The runner needs stackfan, git,
# curl and jq, and a way to the server. There is no secret to store: sso.pipelines in the server's
# config.yaml gives each job a role by the claims of its ID token.
name: fleet

on:
  pull_request:
    branches: [main]
  push:
    branches: [main]

permissions:
  contents: read

env:
  STACKFAN_ENDPOINT: ${{ vars.STACKFAN_ENDPOINT }}

jobs:
  preview:
    # Planning runs the branch's code, which can read each account. So never for a fork.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    # The review of an older commit must not overwrite that of a newer one.
    concurrency:
      group: fleet-preview-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      # This is the pull request merged into main, which is what the merge will apply.
      - uses: actions/checkout@v4
      - name: Preview
        # With exec, the script hears when the job is cancelled.
        run: exec ./fleet.sh preview
        env:
          GITHUB_TOKEN: ${{ github.token }}

  apply:
    if: github.event_name == 'push'
    runs-on: self-hosted
    permissions:
      contents: read
      id-token: write
    concurrency:
      group: fleet
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v4
      - name: Apply
        run: ./fleet.sh apply
