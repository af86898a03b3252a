"""Serves the evaluator of another release of onnx, which cannot share a process with ours. It is run as a script."""

import json
import pickle
import sys
from pathlib import Path


def serve(release: str) -> None:
    sys.path.insert(0, release)
    import onnx
    from onnx.reference import ReferenceEvaluator

    print(json.dumps({"protocol": 1, "name": "onnx.reference", "version": onnx.__version__}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            inputs = pickle.loads(Path(request["inputs"]).read_bytes())
            outputs = ReferenceEvaluator(onnx.load(request["model"])).run(None, inputs)
            Path(request["outputs"]).write_bytes(pickle.dumps(outputs))
            reply = {"status": "done"}
        except Exception as error:
            status = "unsupported" if isinstance(error, NotImplementedError) else "error"
            reply = {"status": status, "reason": str(error.__cause__ or error)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
