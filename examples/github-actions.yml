# Fails a pull request whose policy lets a planted secret out. Copy it to .github/workflows/, and
# set the repository variables SPILLCHECK_GIT and SPILLCHECK_REV to the address of spillcheck's
# repository and the commit to build.
name: spillcheck

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  SCENARIO: privacy/scenario.yaml

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - id: built
        uses: actions/cache/restore@v6
        with:
          path: ~/.cargo/bin/spillcheck
          key: spillcheck-${{ runner.os }}-${{ vars.SPILLCHECK_REV }}

      - name: Build spillcheck
        if: steps.built.outputs.cache-hit != 'true'
        env:
          GIT: ${{ vars.SPILLCHECK_GIT }}
          REV: ${{ vars.SPILLCHECK_REV }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "$GIT" --rev "$REV" spillcheck

      # Saved now, so that a check that fails does not cost the next run a build.
      - if: steps.built.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          path: ~/.cargo/bin/spillcheck
          key: ${{ steps.built.outputs.cache-primary-key }}

      - name: Check the policy
        run: spillcheck check "$SCENARIO" --ci --out results --junit results/junit.xml

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: spillcheck
          path: |
            results/report.html
            results/summary.json
            results/junit.xml
