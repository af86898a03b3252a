// Serves onnxruntime-web over the long-lived protocol: node server.cjs FOLDER_OF_THE_NPM_PACKAGE
"use strict";

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const readline = require("node:readline");

const home = path.resolve(process.argv[2]);
const requireThere = createRequire(path.join(home, "package.json"));
const { name, version } = JSON.parse(fs.readFileSync(path.join(home, "package.json"), "utf8"));
const ort = requireThere(name);
const { Field, Type } = requireThere("protobufjs"); // one of its own dependencies

ort.env.wasm.numThreads = 1;
ort.env.logLevel = "fatal";

const TensorProto = new Type("TensorProto")
  .add(new Field("dims", 1, "int64", "repeated"))
  .add(new Field("dataType", 2, "int32"))
  .add(new Field("stringData", 6, "string", "repeated"))
  .add(new Field("name", 8, "string"))
  .add(new Field("rawData", 9, "bytes"));

// By ONNX's number: the name in JavaScript, and the array that holds it.
const TYPES = new Map([
  [1, ["float32", Float32Array]],
  [2, ["uint8", Uint8Array]],
  [3, ["int8", Int8Array]],
  [4, ["uint16", Uint16Array]],
  [5, ["int16", Int16Array]],
  [6, ["int32", Int32Array]],
  [7, ["int64", BigInt64Array]],
  [8, ["string", Array]],
  [9, ["bool", Uint8Array]],
  [10, ["float16", globalThis.Float16Array ?? Uint16Array]],
  [11, ["float64", Float64Array]],
  [12, ["uint32", Uint32Array]],
  [13, ["uint64", BigUint64Array]],
  [21, ["uint4", Uint8Array]],
  [22, ["int4", Uint8Array]],
]);

function readTensor(file) {
  const { dims, dataType, stringData, name, rawData } = TensorProto.decode(fs.readFileSync(file));
  const [type, Holder] = TYPES.get(dataType);
  const data = type === "string" ? stringData : new Holder(new Uint8Array(rawData).buffer);
  return [name, new ort.Tensor(type, data, dims.map(Number))];
}

function writeTensor(file, { type, data, dims }) {
  const [dataType] = [...TYPES].find(([, [known]]) => known === type);
  const values =
    type === "string" ? { stringData: data } : { rawData: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) };
  fs.writeFileSync(file, TensorProto.encode({ dims, dataType, ...values }).finish());
}

async function run({ model, inputs, outputs, onlyLoad }) {
  const session = await ort.InferenceSession.create(fs.readFileSync(model), { logSeverityLevel: 4 });
  try {
    if (onlyLoad) return;
    const feeds = fs.readdirSync(inputs).map((file) => readTensor(path.join(inputs, file)));
    const results = await session.run(Object.fromEntries(feeds));
    session.outputNames.forEach((output, index) => writeTensor(path.join(outputs, `output_${index}.pb`), results[output]));
  } finally {
    await session.release();
  }
}

async function serve() {
  const say = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);
  say({ protocol: 1, name, version });
  for await (const line of readline.createInterface({ input: process.stdin })) {
    try {
      await run(JSON.parse(line));
      say({ status: "done" });
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) process.abort(); // a trap leaves its memory in any state
      say({ status: "error", reason: error.message ?? "it threw a C++ exception that has no message" });
    }
  }
}

serve();
