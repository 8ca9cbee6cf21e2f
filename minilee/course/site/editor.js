// The box in which an answer is typed. Its keys work as they do in a notebook.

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

// In the spaces that start a line, Backspace goes back one whole level of indentation.
function selectIndent(editor) {
  const { value, selectionStart, selectionEnd } = editor;
  const line = value.slice(0, selectionStart).split("\n").pop();
  if (selectionStart !== selectionEnd || !/^ +$/.test(line)) return;
  const spaces = line.length % 4 || 4;
  editor.setSelectionRange(selectionStart - spaces, selectionStart);
}

// Long lines wrap, so the height depends on the width too.
function fitHeight(editor) {
  const parent = editor.parentElement;
  parent.style.minHeight = `${parent.offsetHeight}px`; // or the page would scroll meanwhile
  editor.style.height = "0";
  editor.style.height = `calc(${editor.scrollHeight}px + 1.5em)`;
  parent.style.minHeight = "";
}

function setUpEditor(editor, submit) {
  let editing = false; // until then Tab moves on, so that a reader can tab through the page
  editor.onblur = () => (editing = false);
  editor.onclick = () => (editing = true);
  editor.oninput = () => (editing = true);
  editor.onkeydown = (event) => {
    if (event.key === "Escape") editing = false;
    if (event.isComposing) return;
    const modified = event.ctrlKey || event.metaKey || event.shiftKey;
    if (event.key === "Backspace" && !modified) selectIndent(editor); // the key then deletes it
    if (event.key === "Enter" && modified) submit();
    else if (event.key === "Enter") newLine(editor);
    else if (event.key === "Tab" && editing) indent(editor, event.shiftKey);
    else return;
    event.preventDefault();
  };
  addEventListener("resize", () => fitHeight(editor));
}
