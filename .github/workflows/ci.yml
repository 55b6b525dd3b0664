name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    # Not in a container: the tests mount this machine's files into containers of their own.
    # The image has Docker and Chromium, which Ubuntu's own packages offer only as a snap.
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # a pin names an earlier commit
      - name: An old Go to build test programs, which Debian has and Ubuntu lacks
        uses: actions/setup-go@v6
        with:
          go-version: 1.19.x
          cache: false
      - run: sudo ln -s "$(go env GOROOT)" /usr/lib/go-1.19
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
          cache-dependency-path: |
            **/go.sum
            .ci/*/go.sum
      - name: Keep goreleaser, Litestream, the test kernel and the install check's modules
        uses: actions/cache@v4
        with:
          path: ~/.cache/headroom-rig
          key: rig-${{ hashFiles('.ci/release/go.sum', 'internal/testenv/install.sh', 'share/internal/litestream/install.sh') }}
      - run: .ci/run
