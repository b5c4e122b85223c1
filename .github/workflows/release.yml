name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  DEEPMATE_TABLES: none
  MORPHY: kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Build and try the binary
        run: |
          rustup toolchain install stable --profile minimal
          # Linked to the runner's C library, it would not start on any older system.
          if [[ $TARGET == *linux* ]]; then export RUSTFLAGS="-C target-feature=+crt-static"; fi
          cargo +stable install --locked --path . --root stage --target "$TARGET"
          stage/bin/deepmate solve "$MORPHY" | grep "White mates in 2"
          cp LICENSE README.md stage/bin
          mkdir dist
          kind=$([[ $TARGET == *windows* ]] && echo zip || echo gztar)
          python -c "import shutil, sys; shutil.make_archive(*sys.argv[1:])" "dist/deepmate-$TARGET" "$kind" stage/bin
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          manylinux: "2_28"
          args: --profile wheel --out dist
      - name: Test the wheel
        run: |
          pip install dist/*.whl pytest chess
          pytest python/tests
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
