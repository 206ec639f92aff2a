# Reviews a pull request in one comment, and applies that review on merge. Copy this to
# .github/workflows/fleet.yml, and fleet.sh to the repository's root. The runner needs stackfan, git,
# curl and jq, and a way to the server.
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
    environment: fleet-preview
    # The review of an older commit must not overwrite that of a newer one.
    concurrency:
      group: fleet-preview-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      pull-requests: write
    steps:
      # This is the pull request merged into main, which is what the merge will apply.
      - uses: actions/checkout@v4
      - name: Preview
        # With exec, the script hears when the job is cancelled.
        run: exec ./fleet.sh preview
        env:
          STACKFAN_ACCESS_KEY: ${{ secrets.STACKFAN_ACCESS_KEY }}
          STACKFAN_SECRET_KEY: ${{ secrets.STACKFAN_SECRET_KEY }}
          GITHUB_TOKEN: ${{ github.token }}

  apply:
    if: github.event_name == 'push'
    runs-on: self-hosted
    # Limit this environment to main, or any branch can use its key.
    environment: fleet
    concurrency:
      group: fleet
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v4
      - name: Apply
        run: ./fleet.sh apply
        env:
          STACKFAN_ACCESS_KEY: ${{ secrets.STACKFAN_ACCESS_KEY }}
          STACKFAN_SECRET_KEY: ${{ secrets.STACKFAN_SECRET_KEY }}
