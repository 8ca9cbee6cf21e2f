// A lecture, one screen at a time. Each screen is laid out at 1280 by 720, for a window of any size
// and for paper alike. The address ends in #screen=N while it is shown.

{
  const WIDTH = 1280; // as in site.css
  const HEIGHT = 720;
  const LARGEST_TYPE = 30; // pixels
  const SMALLEST_TYPE = 12;
  const root = document.documentElement;
  const screens = all(".screen");
  let current = null; // the index of the screen that is shown, if any

  const controls = document.createElement("div");
  controls.id = "screen-controls";
  controls.innerHTML = `<span class="keys-help">← → move · Enter unfolds · F fills the display</span>
    <button aria-label="Previous screen">←</button> <span role="status"></span>
    <button aria-label="Next screen">→</button> <button>Close (Esc)</button>`;
  document.body.append(controls);

  // Use the largest type with which all of the screen can be seen.
  function fit(screen) {
    for (let size = LARGEST_TYPE; size >= SMALLEST_TYPE; size -= 1) {
      screen.style.setProperty("--type", `${size}px`);
      if (screen.scrollHeight <= screen.clientHeight) return;
    }
  }

  function draw() {
    root.classList.toggle("slides", current !== null);
    screens.forEach((screen, i) => screen.classList.toggle("current", i === current));
    if (current === null) return;
    root.style.setProperty("--scale", Math.min(innerWidth / WIDTH, innerHeight / HEIGHT));
    controls.querySelector("[role=status]").textContent = `${current + 1} / ${screens.length}`;
    fit(screens[current]);
  }

  function show(index) {
    current = Math.max(0, Math.min(screens.length - 1, index));
    history.replaceState(null, "", `#screen=${current + 1}`);
    draw();
  }

  function close() {
    const last = screens[current];
    current = null;
    history.replaceState(null, "", location.href.split("#")[0]);
    if (document.fullscreenElement) document.exitFullscreen();
    draw();
    last.scrollIntoView();
  }

  function followAddress() {
    const number = location.hash.match(/^#screen=(\d+)$/)?.[1];
    if (number) return show(number - 1);
    current = null;
    draw();
  }

  function unfold() {
    const fold = screens[current].querySelector("details:not([open], .source)");
    if (fold) fold.open = true;
    fit(screens[current]);
  }

  const next = () => show(current + 1);
  const previous = () => show(current - 1);
  const actions = {
    ArrowRight: next,
    ArrowDown: next,
    PageDown: next, // what a presenter's remote control sends
    " ": next,
    ArrowLeft: previous,
    ArrowUp: previous,
    PageUp: previous,
    Home: () => show(0),
    End: () => show(screens.length - 1),
    Enter: unfold,
    f: () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen()),
    Escape: close,
  };

  // A slider keeps its arrows, and a button or a link keeps the keys that press it.
  function belongsToAControl({ key, target }) {
    if (key === "Enter" || key === " ") return target.matches("a, button, summary");
    return key.startsWith("Arrow") && target.matches("input");
  }

  addEventListener("keydown", (event) => {
    const action = actions[event.key === "F" ? "f" : event.key];
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (current === null || !action || modified || belongsToAControl(event)) return;
    event.preventDefault();
    action();
  });

  const [back, forward, leave] = all("button", controls);
  back.onclick = previous;
  forward.onclick = next;
  leave.onclick = close;
  document.getElementById("present").onclick = (event) => {
    event.target.blur();
    show(0);
  };
  for (const screen of screens) screen.addEventListener("toggle", draw, true);
  addEventListener("resize", draw);
  addEventListener("load", draw); // the pictures now have their sizes
  addEventListener("hashchange", followAddress);
  addEventListener("beforeprint", () => {
    root.classList.add("slides", "every-screen");
    screens.forEach(fit);
  });
  addEventListener("afterprint", () => {
    root.classList.remove("every-screen");
    draw();
  });
  followAddress();
}
