# Compares a pull request with its base. Copy this to .github/workflows.
name: benchmarks
on: pull_request
permissions:
  contents: read

env:
  # Where whet is built from. It is written here because a pull request from a
  # fork is not given the repository's variables.
  WHET_REPOSITORY: https://github.com/whet/whet

jobs:
  whet:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v5
        with: {go-version: stable, cache: false}
      - run: git clone --depth 1 "$WHET_REPOSITORY" whet && go build -C whet -o "$RUNNER_TEMP/whet" ./cmd/whet
      - uses: actions/upload-artifact@v4
        with: {name: whet, path: "${{ runner.temp }}/whet"}

  measure:
    needs: whet
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      # The checkout is a merge, whose first parent is the base branch.
      - uses: actions/checkout@v4
        with: {fetch-depth: 2}
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: actions/download-artifact@v4
        with: {name: whet, path: "${{ runner.temp }}"}
      # Given the limit, a shard measures until it can tell. The next job reports
      # a tripped gate, which is status 1. Status 2, for no evidence, fails here.
      - run: |
          chmod +x "$RUNNER_TEMP/whet"
          "$RUNNER_TEMP/whet" bench --base HEAD^1 --fail-over 3% \
            --shard ${{ matrix.shard }}/4 --out shard-${{ matrix.shard }}.txt ./... || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: {name: "shard-${{ matrix.shard }}", path: shard-*.txt}

  judge:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: chmod +x whet && ./whet stat --fail-over 3% --format markdown shard-*.txt >> "$GITHUB_STEP_SUMMARY"
