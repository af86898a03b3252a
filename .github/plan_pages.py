"""Prints the Pages workflow's jobs: one for each runtime, and for each of onnxruntime's last six releases."""

import json
import re
import subprocess
import sys

RELEASES = 6


def output(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout.strip()


def versions(package):
    """Newest first; none if the index cannot be asked."""
    listed = output(sys.executable, "-m", "pip", "index", "versions", "--only-binary=:all:", package)
    return re.findall(r"(?<= )\d+\.\d+\.\d+(?=,|$)", "".join(re.findall(r"Available versions:.*", listed)))


def earlier_releases(found):
    """The last patch of each minor release before the newest."""
    minors = {}
    for version in found:
        minors.setdefault(version.rpartition(".")[0], version)
    return list(minors.values())[1:RELEASES]


def columns():
    """Each runtime's SPEC, the extra that installs it, and the shape inference that its job grades."""
    yield "onnxruntime", "", "none"
    for version in earlier_releases(versions("onnxruntime")):
        yield f"onnxruntime-{version}=onnxruntime,version={version}", "", "none"
    yield f"onnxruntime-web,version={output('npm', 'view', 'onnxruntime-web', 'version')}", "", "none"
    yield "reference", "", "onnx"
    for runtime in ("openvino", "tract", "opencv", "tvm"):
        yield runtime, f"[{runtime}]", "none"


if __name__ == "__main__":
    jobs = [
        {
            "name": f"{number:02}-{re.split('[=,]', runtime)[0]}",
            "runtime": runtime,
            "extra": extra,
            "inference": inference,
        }
        for number, (runtime, extra, inference) in enumerate(columns())
    ]
    print(f"onnx={versions('onnx')[0]}")
    print(f"columns={json.dumps(jobs)}")
