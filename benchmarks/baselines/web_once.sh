#!/bin/sh
# Baseline for onnxruntime-web: a new Node process for each case. The first two arguments are the server and the package.
printf '{"model": "%s", "inputs": "%s", "outputs": "%s"}\n' "$3" "$4" "$5" | node "$1" "$2" | grep -q '"done"'
