# Copy to .github/workflows/. It needs the variable KFARM_SERVER and the secret KFARM_TOKEN, of the role ci.
# Dependabot's pull requests see only Dependabot's own secrets, so store the token twice:
#   gh secret set KFARM_TOKEN
#   gh secret set KFARM_TOKEN --app dependabot
name: Kernels

on:
  pull_request:
  # A merge queue waits for the same checks on its own commit.
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  compare:
    # GitHub counts a skipped job as passed, so this one runs for every pull request. For a fork's, whose
    # commands could reach the farm's network and this project's caches, the action sends nothing and fails.
    if: github.event_name == 'pull_request' || github.event_name == 'merge_group'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@v4
      # Name your own copy of the kernelfarm repository, and a commit of it.
      - uses: your-org/kernelfarm@main
        id: kfarm
        with:
          server: ${{ vars.KFARM_SERVER }}
          token: ${{ secrets.KFARM_TOKEN }}
          suite: kfarm.yaml
          args: |
            --per=chip
      - uses: actions/upload-artifact@v4
        if: always() && steps.kfarm.outputs.reports != ''
        with:
          name: kfarm-reports
          path: ${{ steps.kfarm.outputs.reports }}

  # Each commit of main enters history, for the dashboard and for "run --baseline".
  history:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: your-org/kernelfarm@main
        with:
          server: ${{ vars.KFARM_SERVER }}
          token: ${{ secrets.KFARM_TOKEN }}
          command: run
          suite: kfarm.yaml
          report-to: summary
