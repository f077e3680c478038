# Builds the wheel and the archive for each system, and tries each wheel where there is no Rust.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An old C library, so that the wheel fits most Linux systems.
          - { name: linux-x86_64, runner: ubuntu-latest, container: "almalinux:8" }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm, container: "almalinux:8" }
          - { name: macos-arm64, runner: macos-latest, container: "" }
          - { name: macos-x86_64, runner: macos-15-intel, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    steps:
      - name: Install the build tools
        if: runner.os == 'Linux'
        run: |
          dnf install --assumeyes diffutils findutils gcc git gzip python3.12 tar
          alternatives --set python3 /usr/bin/python3.12
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          curl --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"

      - name: Install the GNU tools that the scripts use
        if: runner.os == 'macOS'
        run: |
          brew install bash coreutils gnu-tar
          brew --prefix coreutils gnu-tar | sed 's|$|/libexec/gnubin|' >>"$GITHUB_PATH"

      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - name: Build
        env:
          RUSTUP_TOOLCHAIN: "1.95"
        run: |
          rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
          scripts/release dist

      - name: Try the wheel
        run: scripts/test-wheel dist/*.whl

      - uses: actions/upload-artifact@v7
        with:
          name: spillcheck-${{ matrix.name }}
          path: dist/
          if-no-files-found: error
