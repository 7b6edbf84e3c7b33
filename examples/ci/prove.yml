# Proves that a pull request labelled "speed-up" is faster and behaves the same.
# Copy this to .github/workflows.
#
# The proof appears in the job's summary. That needs no secret and no right to
# write, so it works for a pull request from a fork. Do not change the trigger to
# pull_request_target, which would run the fork's code with both.
name: prove
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]
permissions:
  contents: read

env:
  # Where whet is built from.
  WHET_REPOSITORY: https://github.com/whet/whet

jobs:
  prove:
    # Any other change would fail, for being no faster.
    if: contains(github.event.pull_request.labels.*.name, 'speed-up')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/setup-go@v5
        with: {go-version: stable, cache: false}
      - run: |
          git clone --depth 1 "$WHET_REPOSITORY" "$RUNNER_TEMP/source"
          go build -C "$RUNNER_TEMP/source" -o "$RUNNER_TEMP/whet" ./cmd/whet
      # The checkout is a merge, whose first parent is the base branch.
      - uses: actions/checkout@v4
        with: {fetch-depth: 2, persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      # The status is 0 for proved; 1 for differs, slower or no-gain; and 2 for unproved.
      - run: |
          "$RUNNER_TEMP/whet" prove --base HEAD^1 --format markdown --bench . ./... >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        run: |
          "$RUNNER_TEMP/whet" web --out "$RUNNER_TEMP/proof.html"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: proof, path: "${{ runner.temp }}/proof.html"}
