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
      - name: Install exante
        env:
          SOURCE: ${{ vars.EXANTE_SOURCE }}
        run: |
          if [[ -z "$SOURCE" && ! -d src/exante ]]; then
            echo "::error::Set the repository variable EXANTE_SOURCE to where you got exante, such as git+URL@COMMIT."
            exit 1
          fi
          pip install "${SOURCE:-.}"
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
      - name: Show the verdicts
        if: ${{ !cancelled() && hashFiles('reports/*/verdicts.json') != '' }}
        run: exante report --format github
