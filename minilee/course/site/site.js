// The exercises of a page: keeping answers, checking them, and putting them in a notebook.

const [PASSED, WRONG, BLANK] = ["passed", "not right yet", "not attempted yet"];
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
  const editor = editorOf(cell);
  const { code, last } = kept(cell.id);
  const check = checkOf(cell.id);
  const text = code ?? editor.defaultValue;
  if (editor.value !== text) editor.value = text;
  fitHeight(editor);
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
  const [firstCell, ...notRun] = cellsWithNoButton();
  await python.ask(["begin", firstCell, notRun]);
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

function cellsWithNoButton() {
  const exercises = all(".exercise").map((cell) => notebook.cells[cell.dataset.cell]);
  const code = notebook.cells.filter((cell) => cell.cell_type === "code");
  return code.filter((cell) => !exercises.includes(cell)).map((cell) => cell.source);
}

function replay(cell) {
  const { value, defaultValue } = editorOf(cell);
  const last = checkOf(cell.id);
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
(${error.message})\nCheck that every loop ends.`;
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

const DOUBLE_PRESS = 500; // milliseconds, in which a second press is not meant as Stop
let busy = null; // the button of the cell that is running
let startedAt = 0;

// While a cell runs, its button stops it, and the others wait.
async function press(button, event) {
  if (event.detail > 1) return; // the second click of a double click
  if (busy) {
    if (button === busy && event.timeStamp - startedAt > DOUBLE_PRESS) python.stop();
    return;
  }
  startedAt = event.timeStamp;
  const cell = button.closest("[data-cell]");
  const label = button.textContent;
  const others = all(".go").filter((other) => other !== button);
  busy = button;
  button.textContent = "Stop";
  for (const other of others) other.setAttribute("aria-disabled", "true");
  try {
    await runUpTo(cell);
  } catch (error) {
    say(cell, "", explained(error));
  }
  busy = null;
  button.textContent = label;
  for (const other of others) other.removeAttribute("aria-disabled");
}

function explained(error) {
  if (error instanceof Stopped) return "Stopped.";
  if (error instanceof NotLoaded) {
    return `${error.message}\nYour answer is kept. Check that you can reach that address, and try again.
Or download the notebook at the end of this page, and check your answer in Jupyter.`;
  }
  return `This cell, or one before it, never finished or crashed Python.\n(${error.message})`;
}

function setUpExercise(cell) {
  const editor = editorOf(cell);
  setUpEditor(editor, () => busy || cell.querySelector(".go")?.click());
  editor.addEventListener("input", () => {
    keep(cell.id, { code: editor.value });
    showExercise(cell);
  });
  cell.querySelector(".reset").onclick = () => {
    if (editor.value !== editor.defaultValue && !confirm("Delete your answer?")) return;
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
  // The notebook will lie in another folder, so its links to the playground get the whole address.
  const playground = new URL("playground.html", location.href).href.replace(/[()]/g, escape);
  for (const cell of filled.cells.filter((each) => each.cell_type === "markdown")) {
    cell.source = cell.source.replaceAll("](playground.html", () => `](${playground}`);
  }
  const content = new Blob([JSON.stringify(filled, null, 1)], { type: "application/x-ipynb+json" });
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: file }).click();
}

all(".exercise").forEach(setUpExercise);
for (const button of all(".go")) button.onclick = (event) => press(button, event);
for (const button of all("#download")) button.onclick = () => download(button.dataset.file);
for (const note of all(".on-disk")) note.hidden = !(onDisk && /Firefox/.test(navigator.userAgent));
addEventListener("pageshow", showAll); // also after the Back button
addEventListener("storage", showAll); // another tab has changed an answer
showAll();
