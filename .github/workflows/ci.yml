# This workflow has not run yet.
name: CI
on:
  push: {branches: [main]}
  pull_request:
permissions: {contents: read}
defaults:
  run: {shell: bash}

jobs:
  everything:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - name: Let bubblewrap make namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap poppler-utils
      - run: scripts/test
      - run: .ci/lowest

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.14"}
      - run: scripts/demo
      - run: scripts/test tests/subjects tests/items tests/forms tests/golden tests/data tests/models
