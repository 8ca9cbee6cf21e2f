// Heat maps. The first column runs down, and the second across.
{
  const { heatColour, orderColour, prepare } = Playground.pictures;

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
    for (const [name, lineWidth] of [
      ["paper", 4],
      ["text", 1.5],
    ]) {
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

  Object.assign(Playground.pictures, { heatMap, categoryInMap, heatScale });
}
