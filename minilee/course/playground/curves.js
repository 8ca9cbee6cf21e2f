// The test errors so far, over the floors. `series` holds {name, errors} for each corner.
{
  const { number, roundBelow, tick } = Playground.pictures;

  function curves(svg, series, { epochs, top, floors }) {
    const { width, height } = svg.getBoundingClientRect();
    const em = parseFloat(getComputedStyle(svg).fontSize);
    const [left, right, low, high] = [2.2 * em, width - 0.4 * em, height - 1.2 * em, 0.5 * em];
    const x = (epoch) => left + ((right - left) * epoch) / epochs;
    const y = (error) => low - ((low - high) * Math.min(error, 9 * top)) / top;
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
      add(
        "text",
        { x: left - 0.3 * em, y: y(error) + 0.25 * em, "text-anchor": "end" },
        tick(error),
      );
    }
    add("text", { x: left, y: height - 0.2 * em }, "0");
    add("text", { x: right, y: height - 0.2 * em, "text-anchor": "end" }, `${epochs} epochs`);
    for (const { error } of floors) add("line", { ...level(error), class: "floor" });
    for (const { name, errors } of series) {
      const points = errors.map((error, epoch) => `${x(epoch)},${y(error)}`).join(" ");
      add("polyline", { points, "data-method": name });
      add("circle", {
        cx: x(errors.length - 1),
        cy: y(errors.at(-1)),
        r: 0.22 * em,
        "data-method": name,
      });
    }
    floors.forEach(({ name, error }, i) => {
      // A floor's name stands below it, where there is room, and the second one's on the right.
      const hasRoom = low - y(error) > em;
      const place = i === 0 ? { x: left + 0.2 * em } : { x: right, "text-anchor": "end" };
      add(
        "text",
        { ...place, y: y(error) + (hasRoom ? 0.9 : -0.3) * em, class: "floor-name" },
        `${name} ${number(error)}`,
      );
    });
  }

  Object.assign(Playground.pictures, { curves });
}
