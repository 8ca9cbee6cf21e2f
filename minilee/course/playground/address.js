// The state of the page as texts, and its address: #preset=rare&p=1&column=2&mark=7&epoch=12
{
  const { facts } = Playground;

  const isWhole = (text, least, most) =>
    /^\d{1,4}$/.test(text) && least <= Number(text) && Number(text) <= most;

  function isAllowed(name, text) {
    if (Object.hasOwn(facts.choices, name)) return facts.choices[name].includes(text);
    if (name === "preset") return Object.hasOwn(facts.presets, text);
    if (name === "seed") return isWhole(text, 0, facts.largestSeed);
    if (name === "column") return isWhole(text, 1, 2);
    if (name === "mark") return isWhole(text, 1, Infinity);
    if (name === "epoch") return isWhole(text, 0, Infinity);
    const corners = text.split(",");
    return (
      name === "corners" &&
      corners.length === 4 &&
      corners.every((each) => facts.methods.includes(each))
    );
  }

  const settingsOf = (preset) => ({ ...facts.defaults, ...facts.presets[preset]?.changes });

  // The preset that has these settings, with any seed.
  function presetOf(settings) {
    const names = Object.keys(settings).filter((name) => name !== "seed");
    return Object.keys(facts.presets).find((preset) =>
      names.every((name) => settingsOf(preset)[name] === settings[name]),
    );
  }

  // A hash without "=", such as #lessons, is a place on the page and no state.
  const hasState = () => location.hash.includes("=");

  function read() {
    const pairs = hasState() ? [...new URLSearchParams(location.hash.slice(1))] : [];
    const refused = pairs
      .filter((pair) => !isAllowed(...pair))
      .map((pair) => pair.join("=").slice(0, 60));
    const { preset, column, mark, epoch, ...changes } = Object.fromEntries(
      pairs.filter((pair) => isAllowed(...pair)),
    );
    return {
      settings: { ...settingsOf(preset), ...changes },
      column: column ? column - 1 : 0,
      marked: mark ? mark - 1 : null,
      epoch: epoch ? Number(epoch) : null,
      refused,
    };
  }

  // `epoch` is null unless the run is paused on its way.
  function write({ settings, column, marked, epoch }) {
    const preset = presetOf(settings);
    const state = preset ? { preset, seed: settings.seed } : { ...settings };
    if (column === 1) state.column = 2;
    if (marked !== null) state.mark = marked + 1;
    if (epoch !== null) state.epoch = epoch;
    const pairs = Object.entries(state).map((pair) => pair.join("="));
    history.replaceState(null, "", `#${pairs.join("&")}`);
  }

  Playground.address = { isAllowed, settingsOf, presetOf, hasState, read, write };
}
