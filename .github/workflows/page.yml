# Publishes the page without a server. In the repository's settings, Pages must take its source from GitHub Actions.
name: page

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency: page

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - name: Build the page
        run: |
          sudo apt-get update
          sudo apt-get install --yes clang llvm
          rustup toolchain install stable --profile minimal --target wasm32-unknown-unknown
          RUSTUP_TOOLCHAIN=stable web/build.sh
      - uses: actions/upload-pages-artifact@v4
        with:
          path: target/site

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
