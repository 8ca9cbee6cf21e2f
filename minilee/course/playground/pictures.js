// What the pictures share: colours, a canvas to draw on, and how numbers are written.
// Each script of the playground adds its part to this one global name.
const Playground = { recordings: {} };

{
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const still = matchMedia("(prefers-reduced-motion: reduce)");

  // Scales of colour, each stop as its red, green and blue.
  const channels = (hex) => hex.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  const stops = (text) => text.split(" ").map(channels);
  const HEAT_LIGHT = stops("#184f94 #68a6d0 #f3efe8 #ee9262 #aa242c");
  const HEAT_DARK = stops("#82c6ff #3070b4 #30323c #bc543a #ffb880");
  const ORDER_LIGHT = stops("#541678 #3e54a0 #1e9494 #64c054 #f0c818");
  const ORDER_DARK = stops("#a868e8 #6888e8 #2cb8b0 #7cd460 #fae440");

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

  const written = (value, format) => value.toLocaleString("en", format).replace("-", "−");

  // Three digits, for a number of any size.
  function number(value) {
    const size = Math.abs(value);
    const isExtreme = size >= 1e7 || (size > 0 && size < 1e-3);
    if (size >= 1000 && !isExtreme) return written(value, { maximumFractionDigits: 0 });
    const notation = isExtreme ? "scientific" : "standard";
    return written(value, { notation, minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
  }

  // A round number of about this size, and no larger.
  function roundBelow(value) {
    const power = 10 ** Math.floor(Math.log10(value));
    return Number(
      (power * [5, 2, 1].find((step) => step * power <= value * 1.0001)).toPrecision(1),
    );
  }

  // A round number on an axis, where there is little room.
  function tick(value) {
    const size = Math.abs(value);
    const notation = size >= 1e12 || (size > 0 && size < 0.01) ? "scientific" : "compact";
    return written(value, { notation, maximumSignificantDigits: 3 });
  }

  Playground.pictures = { dark, still, heatColour, orderColour, prepare, number, roundBelow, tick };
}
