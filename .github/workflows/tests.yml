name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the tools that Ubuntu's runner lacks
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: tools
          create-args: actionlint python=3.13
          micromamba-root-path: ${{ runner.temp }}/micromamba
          init-shell: none
      - name: Lint and test
        run: PATH="$PATH:$RUNNER_TEMP/micromamba/envs/tools/bin" .ci/run
