name: Pages

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

concurrency: pages

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: write # to keep this run's report on the branch coverage-history
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install the locale that StringNormalizer needs
        run: sudo locale-gen en_US.UTF-8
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
      - name: Measure the newest release of every runtime
        run: make html EXTRAS=docs,openvino,tract,opencv PINS=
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
