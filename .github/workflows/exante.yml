name: exante

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # In a workspace of your own, install exante from where you got it.
      - run: pip install .
      - name: Check the freezes
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
          # A reviewer accepts a new revision by this label. On main it has been accepted already.
          ALLOWED: ${{ github.event_name == 'push' || contains(github.event.pull_request.labels.*.name, 'amendment') }}
        run: |
          arguments=()
          # The first push has no base. After a forced one, the base is in no branch and must be fetched.
          if [[ "$BASE" =~ [1-9a-f] ]]; then
            git cat-file -e "$BASE" || git fetch origin "$BASE" || true
            arguments+=(--base "$BASE")
          fi
          if [[ "$ALLOWED" == true ]]; then
            arguments+=(--allow-amendments)
          fi
          exante check "${arguments[@]}"
      - run: pytest features/
