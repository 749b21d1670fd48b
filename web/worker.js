// Runs nccl-doctor under Pyodide. The page hands over every file, and its security policy allows no request from here.

const INPUT = "/input";
let python, bridge;

onmessage = async ({ data }) => {
  try {
    postMessage(data.engine ? await start(data.engine) : diagnose(data));
  } catch (error) {
    postMessage({ fault: String(error?.message ?? error) });
  }
};

async function start(files) {
  const load = (name) => import(URL.createObjectURL(files[name]));
  self.fetch = async (url) => new Response(files[String(url).split("/").pop()]);
  const { loadPyodide } = await load("pyodide.mjs");
  python = await loadPyodide({
    indexURL: `${location.origin}/engine/`,
    createPyodideModule: (await load("pyodide.asm.mjs")).default,
    lockFileContents: await files["pyodide-lock.json"].text(),
  });
  python.registerJsModule("literal_finder", { ...(await load("finder.js")) });
  python.unpackArchive(await files["packages.zip"].arrayBuffer(), "zip", { extractDir: "/packages" });
  python.runPython("import sys; sys.path.insert(0, '/packages')");
  bridge = python.pyimport("bridge");
  python.FS.mkdir(INPUT);
  reportReading();
  return {};
}

/** Takes either `text`, or `files` as a list of {name, data}, where a name may hold folders. */
function diagnose({ text, files }) {
  files ??= [{ name: bridge.name_for(text), data: new Blob([text]) }];
  bytesRead = 0;
  bytesToRead = files.reduce((sum, file) => sum + file.data.size, 0);
  // This file system reads from the user's files as needed, and copies none.
  python.FS.mount(python.FS.filesystems.WORKERFS, { blobs: files }, INPUT);
  try {
    return JSON.parse(bridge.answer(INPUT));
  } finally {
    python.FS.unmount(INPUT);
  }
}

let bytesRead, bytesToRead;

function reportReading() {
  const operations = python.FS.filesystems.WORKERFS.stream_ops;
  const read = operations.read;
  operations.read = (stream, buffer, offset, length, position) => {
    const size = read(stream, buffer, offset, length, position);
    const further = position + size - (stream.node.furthest ?? 0);
    if (further > 0) {
      stream.node.furthest = position + size;
      bytesRead += further;
      postMessage({ progress: bytesRead / bytesToRead });
    }
    return size;
  };
}
