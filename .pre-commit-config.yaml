repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff and mypy, at the versions that CI uses
        entry: make lint
        language: system
        types: [python]
        pass_filenames: false
