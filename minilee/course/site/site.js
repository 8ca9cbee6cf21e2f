// The exercises of a page: keeping answers, checking them, and putting them in a notebook.

const [PASSED, WRONG, BLANK] = ["passed", "not right yet", "not attempted yet"];
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const notebook = JSON.parse(document.getElementById("notebook")?.textContent ?? "null");
const sourceOf = (cell) => notebook.cells[cell.dataset.cell].source;
const editorOf = (cell) => cell.querySelector("textarea");
const checkLinesOf = (cell) => sourceOf(cell).slice(sourceOf(cell).search(/^check\(/m));

// ---- What is kept of an exercise: {code, last}, where `last` is {code, verdict, output, lost}.

const unsaved = new Map(); // what the browser refused to store

function kept(name) {
  try {
    return unsaved.get(name) ?? JSON.parse(localStorage.getItem(`minilee:${name}`)) ?? {};
  } catch {
    return {};
  }
}

function keep(name, changes) {
  const record = { ...kept(name), ...changes };
  try {
    localStorage.setItem(`minilee:${name}`, JSON.stringify(record));
    unsaved.delete(name);
  } catch {
    unsaved.set(name, record);
  }
  document.getElementById("unsaved").hidden = unsaved.size === 0;
  showProgress();
}

// The last check, unless the answer has changed since.
function checkOf(name) {
  const { code, last } = kept(name);
  return last?.code === code ? last : undefined;
}

// ---- Showing it

function showProgress() {
  for (const list of all(".progress")) {
    const items = all("[data-exercise]", list);
    for (const item of items) {
      const verdict = checkOf(item.dataset.exercise)?.verdict ?? BLANK;
      item.dataset.verdict = verdict;
      item.querySelector("span").textContent = verdict === BLANK ? "" : verdict;
    }
    const passed = items.filter((item) => item.dataset.verdict === PASSED);
    list.querySelector("p").textContent = `${passed.length} of ${items.length} passed`;
  }
}

function say(cell, state, output) {
  cell.querySelector(".state").textContent = state;
  const result = cell.querySelector(".result");
  if (output === undefined || output === result.textContent) return;
  result.textContent = output;
  result.scrollTop = result.scrollHeight; // the verdict follows whatever the answer printed
}

function showExercise(cell) {
  const [editor, { code, last }, check] = [editorOf(cell), kept(cell.id), checkOf(cell.id)];
  const text = code ?? editor.defaultValue;
  if (editor.value !== text) editor.value = text;
  editor.rows = text.split("\n").length + 1;
  cell.dataset.verdict = check?.verdict ?? "";
  say(cell, check?.verdict ?? (last ? "changed since its check" : ""), last?.output ?? "");
}

function showAll() {
  all(".exercise").forEach(showExercise);
  showProgress();
}

// ---- Running

// A cell sees what a notebook run from the top would give it: the first cell, and the answers and
// helpers before it. An answer that has changed since its check is checked on the way.
async function runUpTo(target) {
  say(target, python.ready ? "Running…" : "Loading Python…", "");
  await python.start();
  say(target, "Running…");
  await python.ask(["begin", notebook.cells.find((cell) => cell.cell_type === "code").source]);
  const usesAnswers = target.matches(".runnable");
  for (const cell of all("[data-cell]")) {
    if (cell === target) return usesAnswers ? run(cell) : check(cell);
    if (editorOf(cell)) {
      if (!cell.querySelector(".go")) continue; // it needs Numba
      await replay(cell);
      if (!python.ready) return runUpTo(target); // that answer was lost, and is now left out
      // Whatever is wrong with a piece, its stub gets a stand-in, so that the others can train.
      if (usesAnswers && checkOf(cell.id)?.verdict !== PASSED) await replayStub(cell);
    } else if (usesAnswers || cell.matches(".helper")) {
      await python.ask(["replay", sourceOf(cell), "", ""]);
    }
  }
}

function replay(cell) {
  const [{ value, defaultValue }, last] = [editorOf(cell), checkOf(cell.id)];
  if (value === defaultValue || last?.lost) return replayStub(cell);
  return last ? python.ask(["replay", value, checkLinesOf(cell), last.verdict]) : check(cell);
}

function replayStub(cell) {
  return python.ask(["replay", editorOf(cell).defaultValue, checkLinesOf(cell), BLANK]);
}

async function check(cell) {
  const code = editorOf(cell).value;
  keep(cell.id, { code });
  let last;
  try {
    last = await python.ask(["check", code, checkLinesOf(cell)]);
  } catch (error) {
    if (!(error instanceof Lost)) throw error;
    const output = `${cell.id}: ${WRONG}.\nIt never finished, or it crashed Python, and was stopped.
(${error.message})\nDoes every loop end?`;
    last = { verdict: WRONG, output, lost: true };
  }
  keep(cell.id, { last: { ...last, code } });
  showExercise(cell);
}

async function run(cell) {
  const bar = cell.querySelector("progress");
  let fits = 0;
  const onProgress = (epoch, epochs, error) => {
    if (epoch === 1) fits += 1;
    Object.assign(bar, { hidden: false, max: epochs, value: epoch });
    say(cell, `Fit ${fits}, epoch ${epoch} of ${epochs}: validation error ${error.toFixed(2)}`);
  };
  try {
    say(cell, "", (await python.ask(["run", sourceOf(cell)], { onProgress })).output);
  } finally {
    bar.hidden = true;
  }
}

let busy = false;

// While a cell runs, its button stops it, and the others wait.
async function press(button) {
  if (busy) return button === busy && python.stop();
  const [cell, label] = [button.closest("[data-cell]"), button.textContent];
  const others = all(".go").filter((other) => other !== button);
  busy = button;
  button.textContent = "Stop";
  for (const other of others) other.setAttribute("aria-disabled", "true");
  try {
    await runUpTo(cell);
  } catch (error) {
    say(cell, "", explained(error));
  }
  busy = false;
  button.textContent = label;
  for (const other of others) other.removeAttribute("aria-disabled");
}

function explained(error) {
  if (error instanceof Stopped) return "Stopped.";
  if (error instanceof NotLoaded) {
    return `${error.message}\nYour answer is kept. See that you are online and try again.
Or download the notebook at the foot of this page, and check it in Jupyter.`;
  }
  return `This cell, or one before it, never finished or crashed Python.\n(${error.message})`;
}

// ---- Typing

// execCommand is the one way to change a textarea that Undo can take back.
const type = (text) => document.execCommand("insertText", false, text);

function indent(editor, outwards) {
  const { value, selectionStart, selectionEnd } = editor;
  if (!outwards && selectionStart === selectionEnd) return type("    ");
  const start = value.slice(0, selectionStart).lastIndexOf("\n") + 1;
  const end = selectionEnd + value.slice(selectionEnd).search(/\n|$/);
  const before = value.slice(start, end);
  const after = outwards ? before.replace(/^ {1,4}/gm, "") : before.replace(/^(?=.)/gm, "    ");
  if (after === before) return;
  editor.setSelectionRange(start, end);
  type(after);
  const caret = Math.max(start, selectionStart + after.length - before.length);
  if (selectionStart === selectionEnd) editor.setSelectionRange(caret, caret);
  else editor.setSelectionRange(start, start + after.length);
}

function newLine(editor) {
  const line = editor.value.slice(0, editor.selectionStart).split("\n").pop();
  type(`\n${line.match(/^ */)[0]}${line.trimEnd().endsWith(":") ? "    " : ""}`);
}

function setUpEditor(cell) {
  const editor = editorOf(cell);
  let editing = false; // until then Tab moves on, so that a reader can tab through the page
  editor.onblur = () => (editing = false);
  editor.onclick = () => (editing = true);
  editor.oninput = () => {
    editing = true;
    keep(cell.id, { code: editor.value });
    showExercise(cell);
  };
  editor.onkeydown = (event) => {
    const modified = event.ctrlKey || event.metaKey || event.shiftKey;
    if (event.key === "Escape") editing = false;
    if (event.isComposing) return;
    if (event.key === "Enter" && modified) busy || cell.querySelector(".go")?.click();
    else if (event.key === "Enter") newLine(editor);
    else if (event.key === "Tab" && editing) indent(editor, event.shiftKey);
    else return;
    event.preventDefault();
  };
  cell.querySelector(".reset").onclick = () => {
    if (editor.value !== editor.defaultValue && !confirm("Discard your answer?")) return;
    keep(cell.id, { code: undefined, last: undefined });
    showExercise(cell);
  };
}

// ---- The notebook

function download(file) {
  const filled = structuredClone(notebook);
  for (const cell of all(".exercise")) {
    const answer = editorOf(cell).value.trimEnd();
    filled.cells[cell.dataset.cell].source = `${answer}\n\n\n${checkLinesOf(cell)}`;
  }
  const content = new Blob([JSON.stringify(filled, null, 1)], { type: "application/x-ipynb+json" });
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: file }).click();
}

all(".exercise").forEach(setUpEditor);
for (const button of all(".go")) button.onclick = () => press(button);
for (const button of all("#download")) button.onclick = () => download(button.dataset.file);
for (const note of all(".on-disk")) note.hidden = !onDisk;
addEventListener("pageshow", showAll); // also after the Back button
addEventListener("storage", showAll); // another tab has changed an answer
showAll();
