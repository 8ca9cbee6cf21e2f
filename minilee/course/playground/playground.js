// Connects the controls to the address, the player and Python.
{
  const { root, find, say, cards, view, player, runs, address, file, facts, complain } = Playground;
  const form = find(".settings");
  const OWN_SETTINGS =
    "Compare each corner's predictions with the truth, and its test error with the dashed " +
    "lines. Then change one setting, and see which corner gains.";
  const OWN_TABLE =
    "If a hidden layer beats the sums, your two columns interact. If a prior lowers the " +
    "error, shrinkage pays. Try a few seeds before you believe a small difference: each " +
    "seed sets other rows aside for the test.";

  let settings;
  let pinned = null; // the category that stays marked when the pointer has left
  let request = 0; // the latest call of `begin`
  let starting = Promise.resolve(); // Python is busy with the start of a run until this settles
  let isCurrent = false; // whether the run on view has these settings

  // ---- Starting a run

  async function begin(epoch = null) {
    const mine = ++request;
    const isOutdated = () => mine !== request;
    isCurrent = false;
    showSettings();
    if (!runs.isReady() && (await playRecording(epoch, isOutdated))) return;
    await runs.getReady();
    await starting; // of many changes in a row, Python then gets only the last
    if (isOutdated()) return;
    player.pause();
    root.dataset.source = "none";
    const coming = liveRun();
    starting = coming.catch(() => {});
    const run = await coming.catch((error) => (isOutdated() ? null : Promise.reject(error)));
    if (isOutdated()) return;
    isCurrent = true;
    showSource("live", "Live: minilee's own Python code runs in this browser.");
    if (settings.table === "own" && file.warnings.length > 0) complain(file.warnings.join("\n"));
    await player.open(run, epoch);
  }

  async function liveRun() {
    if (settings.table !== "own") return runs.live(settings, null);
    showSource("none", file.chosen ? "Reading your file…" : "");
    await file.read();
    return runs.live(settings, file.chosen && file.columns);
  }

  // Until Python is there, play a recorded run. Returns whether it has just these settings.
  async function playRecording(epoch, isOutdated) {
    const like = address.presetOf(settings);
    const preset = address.settingsOf(like).seed === settings.seed ? like : undefined;
    if (preset || !view.run || view.run.isLive) {
      const run = await runs.recorded(preset ?? "both");
      if (isOutdated()) return true;
      attempt(() => player.open(run, preset ? epoch : null));
    }
    isCurrent = preset !== undefined;
    if (isCurrent) showRecorded();
    else
      showSource(
        "waiting",
        "A recorded run with other settings. Yours need Python, which is loading…",
      );
    return isCurrent;
  }

  function showRecorded() {
    const next = runs.isReady()
      ? "Change anything to train live."
      : hasFailed()
        ? "Python could not be loaded."
        : "Python is loading…";
    showSource("recorded", `A recorded run, made by minilee's own code. ${next}`);
  }

  const hasFailed = () => Boolean(python.connection?.ended);

  function showSource(source, words) {
    root.dataset.source = source;
    say(".origin", words);
  }

  // Whatever fails is told to the reader.
  async function attempt(action) {
    try {
      await action();
    } catch (error) {
      isCurrent = false;
      if (error instanceof NotLoaded) {
        showSource("waiting", "A recorded run with other settings. Yours need Python.");
      } else {
        player.pause();
        showSource("none", "Nothing is running.");
      }
      complain(
        error instanceof Lost
          ? `Python stopped: ${error.message}. Press Play to start it again.`
          : error.message,
      );
    }
  }

  function change(changes) {
    settings = { ...settings, ...changes };
    complain("");
    attempt(begin);
    address.write({ settings, column: view.column, marked: pinned, epoch: null });
  }

  function writeAddress() {
    const isPaused = isCurrent && !player.isPlaying && !player.isOver;
    address.write({
      settings,
      column: view.column,
      marked: pinned,
      epoch: isPaused ? view.epoch : null,
    });
  }

  function followAddress() {
    const state = address.read();
    settings = state.settings;
    view.column = state.column;
    view.marked = pinned = state.marked;
    complain(
      state.refused.length > 0
        ? `The playground does not offer ${state.refused.join(" or ")}, so it left that out.`
        : "",
    );
    attempt(() => begin(state.epoch));
  }

  // ---- The settings

  const SHOWN_AS = {
    interaction: (text) => `${Math.round(100 * text)}%`,
    hidden: (text) => text.replace(",", " and "),
    rate: (text) => `× ${text}`,
  };

  function showSettings() {
    for (const slider of form.querySelectorAll("[type=range]")) {
      const text = settings[slider.name];
      slider.value = facts.choices[slider.name].indexOf(text);
      slider.ariaValueText = SHOWN_AS[slider.name]?.(text) ?? text;
      say("b", slider.ariaValueText, slider.parentElement);
    }
    form.elements.table.value = settings.table;
    if (form.elements.seed.value !== settings.seed) form.elements.seed.value = settings.seed;
    for (const part of form.querySelectorAll("[data-tables]"))
      part.hidden = !part.dataset.tables.includes(settings.table);
    const preset = address.presetOf(settings);
    for (const button of root.querySelectorAll("[data-preset]"))
      button.ariaPressed = button.dataset.preset === preset;
    const advice =
      facts.presets[preset]?.look_for ?? (settings.table === "own" ? OWN_TABLE : OWN_SETTINGS);
    find(".look-for").replaceChildren(
      Object.assign(document.createElement("b"), { textContent: "What to look for. " }),
      advice,
    );
  }

  form.onsubmit = (event) => event.preventDefault();
  form.oninput = ({ target: { name, type, value } }) => {
    if (type === "range") change({ [name]: facts.choices[name][value] });
    else if (name && address.isAllowed(name, value)) change({ [name]: value });
  };
  form.elements.seed.onchange = showSettings; // puts back the last seed that was allowed
  find(".picks").onchange = () => change({});

  for (const button of root.querySelectorAll("[data-preset]")) {
    button.onclick = () => change(address.settingsOf(button.dataset.preset));
  }
  cards.forEach((card, i) => {
    find("select", card).onchange = ({ target }) =>
      change({ corners: settings.corners.split(",").with(i, target.value).join() });
  });

  // ---- The reader's file

  function takeFile(chosen) {
    attempt(() => {
      ++request;
      settings = { ...settings, table: "own" };
      showSettings();
      file.choose(chosen);
      change({});
    });
  }

  find("[type=file]").onchange = ({ target }) => {
    if (target.files.length > 0) takeFile(target.files[0]);
    target.value = ""; // so that the same file can be chosen again, once it is corrected
  };
  find(".own details").onchange = () => file.chosen && takeFile(file.chosen);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    root.classList.add("dragging");
  });
  addEventListener("dragleave", () => root.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    root.classList.remove("dragging");
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    takeFile(event.dataTransfer.files[0]);
  });

  // ---- Play, pause and step

  const canMove = () => view.run && root.dataset.source !== "none";

  async function move(action) {
    if (!canMove()) return change({});
    const moving = attempt(action);
    writeAddress();
    await moving;
    writeAddress();
  }

  find(".play").onclick = () => {
    if (player.isPlaying) return move(() => player.pause());
    move(async () => {
      // Once Python is there, a recording is not played a second time.
      if (player.isOver && runs.isReady() && !view.run.isLive) await begin(0);
      if (player.isOver) player.show(0);
      await player.play();
    });
  };
  find(".step").onclick = () => move(() => player.seek(player.isOver ? 0 : view.epoch + 1));
  find(".timeline input").oninput = ({ target }) =>
    canMove() && attempt(() => player.seek(Number(target.value)));
  find(".timeline input").onchange = ({ target }) => move(() => player.seek(Number(target.value)));

  // ---- Pointing at a category

  function mark(category) {
    if (category === view.marked) return;
    view.marked = category;
    view.draw();
  }

  function pin(category) {
    pinned = category;
    mark(category);
    writeAddress();
  }

  function follow(canvas, categoryAt) {
    canvas.onpointermove = (event) => view.run && mark(categoryAt(event) ?? pinned);
    canvas.onpointerleave = () => mark(pinned);
    canvas.onclick = (event) =>
      view.run && pin(categoryAt(event) === pinned ? null : categoryAt(event));
  }

  for (const dots of view.dots) follow(dots.canvas, (event) => dots.categoryAt(event));
  for (const canvas of root.querySelectorAll(".maps canvas, .prediction canvas")) {
    follow(canvas, (event) =>
      Playground.pictures.categoryInMap(canvas, event, view.run.scene.columns, view.column),
    );
  }
  find("[name=mark]").oninput = ({ target }) => mark(target.value > 0 ? target.value - 1 : null);
  find("[name=mark]").onchange = () => pin(view.marked);
  find("[name=column]").onchange = ({ target }) => {
    view.column = Number(target.value);
    pin(null);
    view.draw();
  };

  // ---- The start

  new ResizeObserver(() => view.draw()).observe(find(".square"));
  Playground.pictures.dark.addEventListener("change", () => view.draw());
  addEventListener("hashchange", () => address.hasState() && followAddress());
  followAddress();
  runs
    .getReady()
    .catch(() => {}) // the reason is told when a reader asks for something that needs Python
    .then(() => root.dataset.source === "recorded" && showRecorded());
}
