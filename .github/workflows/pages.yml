name: Pages

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

concurrency: pages

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      onnx: ${{ steps.plan.outputs.onnx }}
      columns: ${{ steps.plan.outputs.columns }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - id: plan
        run: python .github/plan_pages.py >> "$GITHUB_OUTPUT"

  measure:
    needs: plan
    name: ${{ matrix.column.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 180
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        column: ${{ fromJSON(needs.plan.outputs.columns) }}
    env:
      EXTRA: ${{ matrix.column.extra }}
      NAME: ${{ matrix.column.name }}
      RUNTIME: ${{ matrix.column.runtime }}
      INFERENCE: ${{ matrix.column.inference }}
      ONNX: ${{ needs.plan.outputs.onnx }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install the locale that StringNormalizer needs
        run: sudo locale-gen en_US.UTF-8
      # One onnx for every job, since another release has other cases.
      - run: pip install ".$EXTRA" "onnx==$ONNX"
      - run: >
          onnx-coverage run --runtime "$RUNTIME" --inference "$INFERENCE" -o "$NAME.json"
          --suite node --suite simple --suite extra --suite matrix --suite features --suite contrib
      - uses: actions/upload-artifact@v4
        with:
          name: report-${{ matrix.column.name }}
          path: ${{ matrix.column.name }}.json

  build:
    needs: measure
    if: ${{ !cancelled() }} # a runtime that broke is only missing from the site
    runs-on: ubuntu-latest
    permissions:
      contents: write # to keep this run's report on the branch coverage-history
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v5
        with:
          pattern: report-*
          merge-multiple: true
          path: build/reports
      - name: Fetch the earlier reports
        run: |
          status=0
          git ls-remote --exit-code origin coverage-history || status=$?
          if [ "$status" = 2 ]; then
            git worktree add --orphan -b coverage-history build/history
          else
            git fetch --depth 1 origin coverage-history
            git worktree add -b coverage-history build/history FETCH_HEAD
          fi
      - name: Build the site from the reports
        run: ls build/reports/*.json && make html EXTRAS=docs
      - name: Keep this report
        working-directory: build/history
        run: |
          cp ../html/_static/onnx-coverage/report.json "$(date -u +%Y-%m-%dT%H%M%S).json"
          # The chart shows the last 30 runs; older ones stay in the branch's commits.
          find . -maxdepth 1 -name '*.json' | sort -r | tail -n +31 | xargs -r rm
          git add --all
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit -m "Report for $GITHUB_SHA"
          git push origin coverage-history
      - uses: actions/upload-pages-artifact@v4
        with:
          path: build/html

  deploy:
    needs: build
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
