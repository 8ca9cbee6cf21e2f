// What helps to read any page: its contents, and printing.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// A wide window has room for the contents beside the text. In a narrow one they are a menu.
function setUpContents(contents) {
  const wide = matchMedia("(min-width: 75rem)"); // as in site.css
  const reset = () => (contents.open = wide.matches);
  wide.addEventListener("change", reset);
  for (const link of all("a", contents)) link.addEventListener("click", reset);
  contents.addEventListener("keydown", (event) => event.key === "Escape" && reset());
  reset();
}

// Paper cannot be unfolded, so results and answers are printed open. Folded code is left out.
function setUpPrinting() {
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = all("main details:not([open], .source, #playground *)");
    for (const fold of opened) fold.open = true;
  });
  addEventListener("afterprint", () => {
    for (const fold of opened) fold.open = false;
  });
}

all("#contents").forEach(setUpContents);
setUpPrinting();
