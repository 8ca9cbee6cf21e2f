// Puts a run's texts and pictures in their places. Whatever comes from a file is set as text.
{
  const { number, heatMap, heatScale, Dots, curves } = Playground.pictures;
  const root = document.querySelector("#playground");
  const find = (selector, within = root) => within.querySelector(selector);
  const say = (selector, text, within) => (find(selector, within).textContent = text);
  const count = (n, word) => `${n.toLocaleString("en")} ${word}${n === 1 ? "" : "s"}`;

  const short = (text) => (text.length > 32 ? `${text.slice(0, 31)}…` : text);

  const NEAR = 0.03; // an error within this share of the lowest is called so
  const cards = [...root.querySelectorAll(".corner")];

  const view = {
    run: null,
    epoch: 0,
    column: 0, // whose dots are drawn
    marked: null, // a position among those dots
    dots: cards.map((card) => new Dots(find(".matrix canvas", card))),

    setRun(run) {
      this.run = run;
      const { scene } = run;
      const [down, across] = scene.columns.map((column) => short(column.name));
      say(".description", scene.description);
      say(".truth-caption", scene.isSimulated ? "The truth" : "The test rows");
      say(".scale .low", number(scene.range[0]));
      say(".scale .high", number(scene.range[1]));
      say(
        ".key",
        `A cell is the mean of ${short(scene.target)} for one category of ${down} (down) ` +
          `and one of ${across} (across).`,
      );
      find("[name=column]").replaceChildren(new Option(down, 0), new Option(across, 1));
      const names = scene.corners.map((corner) => corner.name).join();
      find(".square").classList.toggle("changed", names !== Playground.facts.defaults.corners);
      scene.corners.forEach((corner, i) => {
        cards[i].dataset.method = corner.name;
        say(".parameters", count(corner.parameters, "parameter"), cards[i]);
        find("select", cards[i]).value = corner.name;
        find("select", cards[i]).title = corner.summary;
      });
    },

    draw() {
      if (!this.run) return;
      const { scene, frames } = this.run;
      const frame = frames[this.epoch];
      const { labels, counts } = scene.columns[this.column];
      const marked = this.marked !== null && this.marked < labels.length ? this.marked : null;
      const map = (canvas, shades) => heatMap(canvas, shades, scene.columns, this.column, marked);
      map(find(".truth"), scene.truth);
      map(find(".seen"), scene.seen);
      heatScale(find(".scale canvas"));

      const words =
        marked === null
          ? "Point at a dot, or slide, to mark a category."
          : `${short(labels[marked])}: ${count(counts[marked], "training row")}`;
      say(".marked", words);
      find("[name=column]").value = this.column;
      Object.assign(find("[name=mark]"), {
        max: labels.length,
        value: marked === null ? 0 : marked + 1,
        ariaValueText: marked === null ? "none" : words,
      });

      const top = topOf(scene);
      const floors = floorsOf(scene);
      const badges = badgesOf(frame, this.epoch === scene.epochs);
      cards.forEach((card, i) => {
        const rows = frame[i].dots[this.column];
        this.dots[i].show(rows, extentOf(scene, frame, i, this.column), marked);
        say(
          ".matrix figcaption",
          captionOf(scene.corners[i], marked === null ? null : rows[marked]),
          card,
        );
        map(find(".prediction canvas", card), frame[i].map);
        drawScore(card, frame[i], badges[i], floors, top);
      });

      const sofar = frames.slice(0, this.epoch + 1);
      const series = scene.corners.map(({ name }, i) => ({
        name,
        errors: sofar.filter((each) => !each[i].diverged).map((each) => each[i].error),
      }));
      curves(find(".curves svg"), series, { epochs: scene.epochs, top, floors });
      const outcome = this.epoch === scene.epochs ? outcomeOf(scene, frame) : "";
      if (find(".outcome").textContent !== outcome) say(".outcome", outcome);
    },
  };

  // Of a real table nobody knows the floors. There the mark to beat is the mean of the target.
  function floorsOf({ isSimulated, floors, errorOfMean }) {
    if (!isSimulated) return [{ name: "mean alone", error: errorOfMean }];
    return Object.entries(floors).map(([name, error]) => ({ name, error }));
  }

  // The highest error on view. Where every model is far better than the mean, look closer.
  function topOf({ isSimulated, floors, errorOfMean }) {
    return Math.min(
      1.4 * errorOfMean,
      isSimulated ? 2 * (floors.noise + floors["best sum"]) : Infinity,
    );
  }

  // Effects on y share one scale, or shrinkage could not be seen. A network's C has no unit.
  function extentOf(scene, frame, i, column) {
    const farthest = (corner) => Math.max(...corner.dots[column].flat().map(Math.abs));
    if (!scene.corners[i].inUnitsOfY) return Math.max(farthest(frame[i]), 1.5);
    const alike = frame.filter((_, other) => scene.corners[other].inUnitsOfY);
    return Math.max(...alike.map(farthest)) || 1;
  }

  function captionOf({ width }, row) {
    if (width > 2) return `C: 2 of ${width} dimensions`;
    if (row && width === 1) return `C: ${number(row[0])}`;
    if (row) return `C: (${row.map((value) => number(value)).join(", ")})`;
    return `C: ${count(width, "number")} each`;
  }

  function badgesOf(frame, isOver) {
    const lowest = Math.min(...frame.map((corner) => (corner.diverged ? Infinity : corner.error)));
    return frame.map(({ error, diverged }) => {
      if (!isOver || diverged || error > (1 + NEAR) * lowest) return "";
      return error === lowest ? "lowest" : `within ${100 * NEAR}%`;
    });
  }

  function drawScore(card, { error, diverged, note }, badge, floors, top) {
    const percent = (value) => `${100 * Math.min(value / top, 1)}%`;
    say(".error", diverged ? "–" : number(error), card);
    say(".badge", badge, card);
    say(".prediction figcaption", note || "Its predictions", card);
    card.classList.toggle("winner", badge !== "");
    find(".diverged", card).hidden = !diverged;
    say(
      ".diverged",
      `Diverged in epoch ${diverged}: the steps were too large, and the error exploded. ` +
        "Lower the learning rate.",
      card,
    );
    find(".meter i", card).style.width = diverged ? 0 : percent(error);
    card.querySelectorAll(".floor").forEach((mark, i) => {
      mark.hidden = i >= floors.length;
      if (mark.hidden) return;
      mark.textContent = floors[i].name;
      mark.style.left = percent(floors[i].error);
      mark.classList.toggle("to-the-left", i === 0 && floors[i].error > 0.2 * top);
    });
  }

  function outcomeOf(scene, frame) {
    const each = frame.map(
      ({ error, diverged }, i) =>
        `${scene.corners[i].title} ${diverged ? "diverged" : number(error)}`,
    );
    return `The run is over. Test errors: ${each.join("; ")}.`;
  }

  // A message for the reader, or "" for none.
  function complain(message) {
    say(".problem", message);
    find(".problem").hidden = message === "";
    if (message) find(".problem").scrollIntoView({ block: "nearest" });
  }

  const facts = JSON.parse(find("#playground-facts").textContent);
  Object.assign(Playground, { root, find, say, cards, view, complain, facts });
}
