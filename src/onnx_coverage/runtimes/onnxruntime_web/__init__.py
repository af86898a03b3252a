"""onnxruntime-web's WebAssembly build, under Node."""

from ..description import Description

_SCRIPT = """\
import json
import subprocess

# Run this where `npm install onnxruntime-web` was run. Values cross as lists of bytes, or of strings.
program = '''
const ort = require("onnxruntime-web"), [model, given] = JSON.parse(require("fs").readFileSync(0, "utf8"));
const holder = (type) =>
  type === "float16" ? Uint16Array : new ort.Tensor(type, []).data.constructor;
const tensor = ([type, dims, data]) =>
  new ort.Tensor(type, type === "string" ? data : new (holder(type))(Uint8Array.from(data).buffer), dims);
const plain = ({ type, dims, data }) =>
  [type, dims, type === "string" ? data : [...new Uint8Array(data.buffer, data.byteOffset, data.byteLength)]];
ort.InferenceSession.create(Uint8Array.from(model)).then(async (session) => {
  const got = await session.run(Object.fromEntries(given.map(([name, ...value]) => [name, tensor(value)])));
  console.log(JSON.stringify(session.outputNames.map((name) => plain(got[name]))));
});'''
given = [
    [name, "string", x.shape, [*x.flat]] if x.dtype == object else [name, x.dtype.name, x.shape, [*x.tobytes()]]
    for name, x in inputs.items()
]
request = json.dumps([[*model.SerializeToString()], given]).encode()
printed = subprocess.check_output(["node", "-e", program], input=request)
got = [
    (np.array(data, object) if type_ == "string" else np.frombuffer(bytes(data), type_)).reshape(dims)
    for type_, dims, data in json.loads(printed)
]
"""

DESCRIPTION = Description(
    adapter=f"{__name__}.adapter:Runtime",
    npm="onnxruntime-web",
    runs_apart=True,
    family="onnxruntime",
    variables="NODE_OPTIONS",
    script=_SCRIPT,
)
