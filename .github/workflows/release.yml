# Pushing a tag such as v0.1.0 builds an archive for each platform and the VS Code extension, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each is built natively. Linux uses the older image so that the binary runs on older systems too.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - run: .ci/package dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: dist/*
          if-no-files-found: error

  vscode:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci --ignore-scripts && npm run package --workspace editor-clients/vscode
      - uses: actions/upload-artifact@v7
        with:
          name: vscode
          path: editor-clients/vscode/cairn.vsix
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [build, vscode]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names the version that was built
        run: ls dist/"cairn-${GITHUB_REF_NAME#v}"-*
      - run: sha256sum cairn-* cairn.vsix > SHA256SUMS
        working-directory: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
