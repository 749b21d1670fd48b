// Turns what was dropped or chosen into a list of {name, data}, where a name keeps its folders.

const MAX_FILES = 20_000;
const MAX_BYTES = 1024 ** 3;

export class Refusal extends Error {}

export function chosenFiles(list) {
  return checked([...list].map((file) => ({ name: file.webkitRelativePath || file.name, data: file })));
}

export async function droppedFiles(transfer) {
  // The entries must be taken before the first await, when the browser empties the transfer.
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return chosenFiles(transfer.files);
  const files = [];
  for (const entry of entries) await collect(entry, files);
  return checked(files);
}

async function collect(entry, files) {
  if (files.length > MAX_FILES) return;
  if (entry.isFile) {
    const data = await new Promise((resolve, reject) => entry.file(resolve, reject));
    files.push({ name: entry.fullPath.slice(1), data });
    return;
  }
  const reader = entry.createReader();
  const nextBatch = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch; (batch = await nextBatch()).length; ) {
    for (const child of batch) await collect(child, files);
  }
}

function checked(files) {
  const instead = "Choose only the job's logs, or use the installed command, which has no such limit.";
  if (!files.length) throw new Refusal("There is no file in it.");
  if (files.length > MAX_FILES) throw new Refusal(`This page reads up to 20,000 files. ${instead}`);
  if (files.reduce((sum, file) => sum + file.data.size, 0) > MAX_BYTES) {
    throw new Refusal(`This page reads up to 1 GiB. ${instead}`);
  }
  // Files from different folders can share a name, and neither may hide the other.
  const seen = new Map();
  return files.map(({ name, data }) => {
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return { name: seen.get(name) > 1 ? `(${seen.get(name)}) ${name}` : name, data };
  });
}
