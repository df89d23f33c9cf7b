# A sweep as a matrix. Copy this to .github/workflows/, and fill in `env`.
name: sweep

on:
  workflow_dispatch:
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read

env:
  FLEETSIM_URL: YOUR_FLEETSIM_GIT_URL
  FLEETSIM_COMMIT: YOUR_FLEETSIM_COMMIT
  SCENARIO: scenarios/chaos/everything.toml
  SEEDS: 10000

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: cargo install --locked --git "$FLEETSIM_URL" --rev "$FLEETSIM_COMMIT" --root tool fleetsim
      - uses: actions/upload-artifact@v4
        with:
          name: simulate
          path: tool/bin/simulate
          overwrite: true

  sweep:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        partition: [1, 2, 3, 4] # 1 to N
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: simulate
      - name: Run one partition
        env:
          PARTITION: ${{ matrix.partition }}/${{ strategy.job-total }}
        # Status 1 says that runs failed, which is a result. The merge gives the verdict.
        run: |
          chmod +x simulate
          ./simulate sweep "$SCENARIO" --seeds "$SEEDS" --partition "$PARTITION" --out part || [ $? -eq 1 ]
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: part-${{ matrix.partition }}
          path: part/partition.jsonl
          overwrite: true

  merge:
    needs: [build, sweep]
    # Even after a lost partition, so that the merge names it.
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      # Each artifact gets a folder of its name.
      - uses: actions/download-artifact@v4
      - name: Merge
        run: |
          chmod +x simulate/simulate
          simulate/simulate merge part-* --out report
      - if: ${{ !cancelled() && hashFiles('report/summary.md') != '' }}
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
          overwrite: true
