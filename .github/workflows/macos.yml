name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

# Naming the shell makes a pipeline fail with any of its commands.
defaults:
  run:
    shell: bash

env:
  CGO_ENABLED: "0"
  # Apple's validation layer ends a test that misuses Metal.
  MTL_DEBUG_LAYER: "1"

jobs:
  # GitHub's Macs are virtual. Their GPU runs the kernels, and counts as emulated: answers are checked, and times mean nothing.
  hosted:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go build -o "$RUNNER_TEMP/kfarm" ./cmd/kfarm && echo "$RUNNER_TEMP" >>"$GITHUB_PATH"
      - name: Check the whole conformance table on the GPU
        run: kfarm doctor --backend metal --full
      # One failure must not hide what the other steps would show.
      - if: ${{ !cancelled() }}
        name: Check that jobs run under Seatbelt
        run: |
          kfarm doctor | grep 'sandbox: seatbelt'
      - if: ${{ !cancelled() }}
        name: Run a user's Metal kernel under Seatbelt
        run: kfarm bench examples/softmax/kfarm.yaml --backend metal
      - if: ${{ !cancelled() }}
        name: Run it through a farm of one
        run: kfarm run examples/softmax/kfarm.yaml --backend metal
      - if: ${{ !cancelled() }}
        run: go test -v ./internal/host/... ./kernels/metal/...
      - if: ${{ !cancelled() }}
        run: go test -v ./worker/sandbox/...
      - if: ${{ !cancelled() }}
        run: go test -timeout 30m ./kernels/cpu/...
      - if: ${{ !cancelled() }}
        name: Build and run under Seatbelt
        working-directory: examples/table
        run: kfarm bench kfarm.yaml --files .

  # Set the repository variable METAL_RUNNER to the label of a self-hosted Apple Silicon Mac.
  # Pull requests are kept off it, since anyone may open one.
  apple-silicon:
    if: vars.METAL_RUNNER != '' && github.event_name != 'pull_request'
    runs-on: ${{ vars.METAL_RUNNER }}
    timeout-minutes: 40
    env:
      # A missing GPU fails the tests instead of skipping them.
      KFARM_REQUIRE_TOOLS: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go test -v -count=1 ./internal/host/... ./kernels/metal/...
      - run: go test -v -count=1 ./e2e -run Metal
      - name: Run Metal under Seatbelt, as a suite's own runner
        run: |
          go build -o kfarm-runner ./cmd/kfarm-runner
          echo '{suite: s, runner: kfarm-runner, benchmarks: [{name: m, op: matmul, params: {m: 256, n: 256, k: 256}}]}' >seatbelt.yaml
          go run -tags slim ./cmd/kfarm doctor --backend metal | grep 'sandbox: seatbelt'
          go run -tags slim ./cmd/kfarm bench seatbelt.yaml --files kfarm-runner --backend metal
      - run: go run -tags slim ./cmd/kfarm doctor --backend metal --full
      - name: Check every suite at its full size
        env:
          MTL_DEBUG_LAYER: "0"
        run: |
          go build -tags slim -o kfarm ./cmd/kfarm
          for suite in ceilings training serving chunked decode dispatch; do
            ./kfarm bench "$suite" --backend metal
          done
