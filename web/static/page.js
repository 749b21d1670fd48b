// Takes the input, shows progress, and puts the report on the page.
import { draw } from "./draw.js";
import { Engine } from "./engine.js";
import { Refusal, chosenFiles, droppedFiles } from "./files.js";
import manifest from "./manifest.js";

const LONGEST_SHOWN = 200_000; // A text box becomes sluggish with more.
const LONGEST_PASTE = 100 * 1024 ** 2;
const PHASES = { download: "Loading the doctor…", start: "Starting the doctor…", read: "Reading…" };
const [text, work, phase, bar, message, result] = ["text", "work", "phase", "bar", "message", "result"].map(byId);
const placeholder = text.placeholder;
let longText = ""; // A paste that is too long for the box.
let current; // Stands for the newest diagnosis that is under way.

const engine = new Engine((name, share) => {
  work.hidden = false;
  if (phase.textContent !== PHASES[name]) phase.textContent = PHASES[name];
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
});

function byId(id) {
  return document.getElementById(id);
}

function explain(error) {
  if (error instanceof Refusal) return error.message;
  if (error.name === "AbortError") return "Cancelled.";
  const lastLine = error.message.trim().split("\n").pop();
  return `The doctor could not finish in this browser (${lastLine}). Try again, or use the installed command.`;
}

async function diagnose(getInput) {
  if (current) engine.cancel();
  const mine = (current = {});
  message.textContent = "";
  result.replaceChildren();
  document.body.dataset.state = "working";
  try {
    const report = await engine.diagnose(await getInput());
    if (report.refusal) throw new Refusal(report.refusal);
    result.append(...draw(report));
    result.focus({ preventScroll: true });
    result.scrollIntoView({ block: "start" });
  } catch (error) {
    if (current !== mine) return;
    message.textContent = explain(error);
    // After a fault, such as running out of memory, Python cannot be trusted to go on.
    if (!(error instanceof Refusal)) engine.cancel();
  }
  current = undefined;
  work.hidden = true;
  document.body.dataset.state = "ready";
}

function setText(value, note = placeholder) {
  const isLong = value.length > LONGEST_SHOWN;
  longText = isLong ? value : "";
  text.value = isLong ? "" : value;
  text.placeholder = isLong ? `${value.length.toLocaleString("en")} characters were pasted, too many to show here.` : note;
}

function diagnoseText() {
  const given = text.value || longText;
  diagnose(() => {
    if (!given.trim()) throw new Refusal("There is nothing to read yet. Paste a log, or choose a file.");
    if (given.length > LONGEST_PASTE) throw new Refusal("This page takes a paste of up to 100 MiB. Drop the file instead.");
    return { text: given };
  });
}

function diagnoseFiles(getFiles) {
  diagnose(async () => {
    const files = await getFiles();
    setText("", files.length > 1 ? `${files.length.toLocaleString("en")} files, such as ${files[0].name}` : files[0].name);
    return { files };
  });
}

/** A paste anywhere on the page, or a drop. */
function take(transfer) {
  if (transfer.files.length) return diagnoseFiles(() => droppedFiles(transfer));
  setText(transfer.getData("text/plain"));
  diagnoseText();
}

document.addEventListener("paste", (event) => {
  const isLong = event.clipboardData.getData("text/plain").length > LONGEST_SHOWN;
  if (event.target === text && !isLong && !event.clipboardData.files.length) {
    setTimeout(diagnoseText); // The box inserts it at the cursor first, so a second paste can add to the first.
    return;
  }
  event.preventDefault();
  take(event.clipboardData);
});
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  take(event.dataTransfer);
});
text.addEventListener("input", () => {
  longText = "";
  text.placeholder = placeholder;
});
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) diagnoseText();
});
byId("diagnose").onclick = diagnoseText;
byId("cancel").onclick = () => engine.cancel();

for (const kind of ["files", "folder"]) {
  const chooser = byId(kind);
  byId(`choose-${kind}`).onclick = () => chooser.click();
  chooser.onchange = () => {
    diagnoseFiles(() => chosenFiles(chooser.files));
    chooser.value = ""; // Or choosing the same file again would do nothing.
  };
}

for (const [title, sample] of Object.entries(manifest.samples)) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: title });
  button.onclick = () => {
    setText(sample);
    diagnoseText();
  };
  byId("samples").append(button);
}

// Loading starts at once, so that it is mostly over by the time of the paste.
try {
  await engine.start();
} catch (error) {
  if (!current) message.textContent = explain(error);
}
if (!current) {
  work.hidden = true;
  document.body.dataset.state = "ready";
}
