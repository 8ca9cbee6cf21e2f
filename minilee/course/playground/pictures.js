// The three kinds of picture: heat maps, the dots of C, and the curves of the test error.
// Each script of the playground adds its part to this one global name.
const Playground = { recordings: {} };

{
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const still = matchMedia("(prefers-reduced-motion: reduce)");

  // Colours, as stops of red, green and blue.
  const HEAT_LIGHT = [[24, 79, 148], [104, 166, 208], [243, 239, 232], [238, 146, 98], [170, 36, 44]];
  const HEAT_DARK = [[130, 198, 255], [48, 112, 180], [48, 50, 60], [188, 84, 58], [255, 184, 128]];
  const ORDER_LIGHT = [[84, 22, 120], [62, 84, 160], [30, 148, 148], [100, 192, 84], [240, 200, 24]];
  const ORDER_DARK = [[168, 104, 232], [104, 136, 232], [44, 184, 176], [124, 212, 96], [250, 228, 64]];
  const GLIDE = 70; // milliseconds in which a dot covers about two thirds of its way

  function blend(stops, share) {
    const place = share * (stops.length - 1);
    const i = Math.min(Math.floor(place), stops.length - 2);
    return stops[i].map((from, c) => Math.round(from + (place - i) * (stops[i + 1][c] - from)));
  }
  const heatColour = (share) => blend(dark.matches ? HEAT_DARK : HEAT_LIGHT, share);
  const orderColour = (share) => `rgb(${blend(dark.matches ? ORDER_DARK : ORDER_LIGHT, share)})`;

  // A cleared canvas with as many pixels as the screen gives it, measured in CSS pixels.
  function prepare(canvas) {
    const { width, height } = canvas.getBoundingClientRect();
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    const em = parseFloat(style.fontSize);
    pen.font = `${0.75 * em}px ${style.fontFamily}`;
    return { pen, width, height, colour, em };
  }

  // Three digits, for a number of any size.
  function number(value) {
    const size = Math.abs(value);
    const isExtreme = size >= 1e7 || (size > 0 && size < 1e-3);
    const digits = size >= 1000 && !isExtreme ? { maximumFractionDigits: 0 } : { minimumSignificantDigits: 3, maximumSignificantDigits: 3 };
    const notation = isExtreme ? "scientific" : "standard";
    return value.toLocaleString("en", { ...digits, notation }).replace("-", "−");
  }

  // A round number of about this size, and no larger.
  function roundBelow(value) {
    const power = 10 ** Math.floor(Math.log10(value));
    return Number((power * [5, 2, 1].find((step) => step * power <= value * 1.0001)).toPrecision(1));
  }
  const tick = (value) => Number(value.toPrecision(3)).toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }).replace("-", "−");

  // ---- Heat maps. The first column runs down, and the second across.

  const STRIP = 0.07; // the share of a map's side that its strip of the dots' colours takes

  // `shades` has a byte for each cell, and `marked` is a position among the dots of `column`.
  function heatMap(canvas, shades, columns, column, marked) {
    const { pen, width, height, colour } = prepare(canvas);
    const [down, across] = columns.map((each) => each.cells);
    const palette = Array.from({ length: 255 }, (_, i) => [...heatColour(i / 254), 255]);
    const image = new ImageData(across, down);
    Array.from(atob(shades)).forEach((letter, cell) => {
      const shade = letter.charCodeAt(0);
      if (shade > 0) image.data.set(palette[shade - 1], 4 * cell);
    });
    const cells = Object.assign(document.createElement("canvas"), { width: across, height: down });
    cells.getContext("2d").putImageData(image, 0, 0);

    const left = column === 0 ? STRIP * width : 0;
    const top = column === 1 ? STRIP * height : 0;
    pen.fillStyle = colour("empty");
    pen.fillRect(left, top, width, height);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(cells, left, top, width - left, height - top);

    // The rest is the same for both columns, with the two axes exchanged.
    if (column === 1) pen.transform(0, 1, 1, 0, 0, 0);
    const [long, wide] = column === 0 ? [height, width] : [width, height];
    const strip = pen.createLinearGradient(0, 0, 0, long);
    for (const share of [0, 0.25, 0.5, 0.75, 1]) strip.addColorStop(share, orderColour(share));
    pen.fillStyle = strip;
    pen.fillRect(0, 0, 0.6 * STRIP * wide, long);
    if (marked === null) return;
    const band = long / columns[column].cells;
    const row = Math.floor((marked * columns[column].cells) / columns[column].labels.length);
    for (const [name, lineWidth] of [["paper", 4], ["text", 1.5]]) {
      Object.assign(pen, { strokeStyle: colour(name), lineWidth });
      pen.strokeRect(0.75, row * band - 1.5, wide - 1.5, band + 3);
    }
  }

  function categoryInMap(canvas, event, columns, column) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const share = column === 0 ? (event.clientY - top) / height : (event.clientX - left) / width;
    const k = columns[column].labels.length;
    return Math.min(Math.max(Math.floor(share * k), 0), k - 1);
  }

  function heatScale(canvas) {
    const { pen, width, height } = prepare(canvas);
    for (let x = 0; x < width; x++) {
      pen.fillStyle = `rgb(${heatColour(x / width)})`;
      pen.fillRect(x, 0, 2, height);
    }
  }

  // ---- The rows of C. Dots glide to their new places, so that the eye can follow one.

  class Dots {
    places = [];
    animation = null;

    constructor(canvas) {
      this.canvas = canvas;
    }

    // `rows` has one or two numbers for each category, and none is farther than `extent` from 0.
    show(rows, extent, marked) {
      Object.assign(this, { extent, marked, isLine: rows[0].length === 1 });
      const { width, height } = this.canvas.getBoundingClientRect();
      this.radius = Math.min(width, 1.3 * height) * Math.min(0.036, 0.155 / Math.sqrt(rows.length));
      const reach = (this.isLine ? width : Math.min(width, height)) / 2 - this.radius - 2;
      this.unit = reach / extent;
      const goals = this.isLine ? this.stacked(rows, height) : rows.map(([x, y]) => [x * this.unit, -y * this.unit]);
      this.goals = goals.map(([x, y]) => [width / 2 + x, height / 2 + y]);
      if (still.matches || this.places.length !== rows.length) this.places = structuredClone(this.goals);
      this.before = performance.now();
      cancelAnimationFrame(this.animation);
      this.glide();
    }

    // A dot plot: dots that would cover one another stand alternately above and below the line.
    stacked(rows, height) {
      const heaps = new Map();
      const levels = rows.map(([x]) => {
        const bin = Math.round((x * this.unit) / (2 * this.radius));
        const count = (heaps.get(bin) ?? 0) + 1;
        heaps.set(bin, count);
        return Math.floor(count / 2) * (count % 2 ? 1 : -1);
      });
      const step = Math.min(2 * this.radius, (0.2 * height) / Math.max(...levels.map(Math.abs), 1));
      return rows.map(([x], i) => [x * this.unit, levels[i] * step]);
    }

    glide() {
      const now = performance.now();
      const share = 1 - Math.exp((this.before - now) / GLIDE);
      this.before = now;
      let farthest = 0;
      this.places.forEach((place, i) => {
        for (const axis of [0, 1]) {
          place[axis] += share * (this.goals[i][axis] - place[axis]);
          farthest = Math.max(farthest, Math.abs(this.goals[i][axis] - place[axis]));
        }
      });
      this.draw();
      if (farthest > 0.3) this.animation = requestAnimationFrame(() => this.glide());
    }

    draw() {
      const { pen, width, height, colour, em } = prepare(this.canvas);
      pen.fillStyle = colour("line");
      pen.fillRect(0, height / 2 - 0.5, width, 1);
      pen.fillRect(width / 2 - 0.5, this.isLine ? 0.44 * height : 0, 1, this.isLine ? 0.12 * height : height);
      const round = roundBelow(0.85 * this.extent);
      pen.textAlign = "center";
      pen.fillStyle = colour("quiet");
      for (const value of [-round, round]) {
        const x = width / 2 + value * this.unit;
        pen.fillRect(x - 0.5, height / 2 - 0.2 * em, 1, 0.4 * em);
        pen.fillText(tick(value), x, height / 2 + (this.isLine ? 0.33 * height : em));
      }

      const disc = (i, radius, rim, lineWidth) => {
        Object.assign(pen, { fillStyle: orderColour(i / (this.places.length - 1 || 1)), strokeStyle: rim, lineWidth });
        pen.beginPath();
        pen.arc(...this.places[i], radius, 0, 2 * Math.PI);
        pen.fill();
        pen.stroke();
      };
      const paper = colour("paper");
      pen.globalAlpha = this.marked === null ? 1 : 0.4;
      this.places.forEach((_, i) => disc(i, this.radius, paper, 0.6));
      pen.globalAlpha = 1;
      if (this.marked !== null) disc(this.marked, Math.max(1.6 * this.radius, 0.4 * em), colour("text"), 2);
    }

    categoryAt(event) {
      const { left, top } = this.canvas.getBoundingClientRect();
      const distances = this.places.map(([x, y]) => Math.hypot(left + x - event.clientX, top + y - event.clientY));
      const least = Math.min(...distances);
      return least < 24 ? distances.indexOf(least) : null;
    }
  }

  // ---- The test errors so far, over the floors. `series` holds {name, errors} for each corner.

  function curves(svg, series, { epochs, top, floors }) {
    const { width, height } = svg.getBoundingClientRect();
    const em = parseFloat(getComputedStyle(svg).fontSize);
    const [left, right, low, high] = [2.2 * em, width - 0.4 * em, height - 1.2 * em, 0.4 * em];
    const x = (epoch) => left + ((right - left) * epoch) / epochs;
    const y = (error) => low - ((low - high) * Math.min(error, top)) / top;
    const add = (tag, attributes, text = "") => {
      const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
      for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
      svg.appendChild(element).textContent = text;
    };
    const level = (error) => ({ x1: left, x2: right, y1: y(error), y2: y(error) });

    svg.replaceChildren();
    const step = roundBelow(top / 2);
    for (let error = 0; error <= top; error += step) {
      add("line", { ...level(error), class: "grid" });
      add("text", { x: left - 0.3 * em, y: y(error) + 0.25 * em, "text-anchor": "end" }, tick(error));
    }
    add("text", { x: left, y: height - 0.2 * em }, "0");
    add("text", { x: right, y: height - 0.2 * em, "text-anchor": "end" }, `${epochs} epochs`);
    for (const { error } of floors) add("line", { ...level(error), class: "floor" });
    for (const { name, errors } of series) {
      const points = errors.map((error, epoch) => `${x(epoch)},${y(error)}`).join(" ");
      add("polyline", { points, "data-method": name });
      add("circle", { cx: x(errors.length - 1), cy: y(errors.at(-1)), r: 0.22 * em, "data-method": name });
    }
    floors.forEach(({ name, error }, i) => {
      // A floor's name stands below it, where there is room, and the second one's on the right.
      const hasRoom = low - y(error) > em;
      const place = i === 0 ? { x: left + 0.2 * em } : { x: right, "text-anchor": "end" };
      add("text", { ...place, y: y(error) + (hasRoom ? 0.9 : -0.3) * em, class: "floor-name" }, `${name} ${number(error)}`);
    });
  }

  Playground.pictures = { dark, still, number, heatMap, categoryInMap, heatScale, Dots, curves };
}
