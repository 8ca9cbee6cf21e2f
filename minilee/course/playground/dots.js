// The rows of C. Dots glide to their new places, so that the eye can follow one.
{
  const { still, orderColour, prepare, roundBelow, tick } = Playground.pictures;
  const GLIDE = 70; // milliseconds in which a dot covers about two thirds of its way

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
      const goals = this.isLine
        ? this.stacked(rows, height)
        : rows.map(([x, y]) => [x * this.unit, -y * this.unit]);
      this.goals = goals.map(([x, y]) => [width / 2 + x, height / 2 + y]);
      if (still.matches || this.places.length !== rows.length)
        this.places = structuredClone(this.goals);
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
      pen.fillRect(
        width / 2 - 0.5,
        this.isLine ? 0.44 * height : 0,
        1,
        this.isLine ? 0.12 * height : height,
      );
      const round = roundBelow(0.85 * this.extent);
      pen.textAlign = "center";
      pen.fillStyle = colour("quiet");
      for (const value of [-round, round]) {
        const x = width / 2 + value * this.unit;
        pen.fillRect(x - 0.5, height / 2 - 0.2 * em, 1, 0.4 * em);
        pen.fillText(tick(value), x, (this.isLine ? 0.83 : 0.97) * height);
      }

      const disc = (i, radius, rim, lineWidth) => {
        Object.assign(pen, {
          fillStyle: orderColour(i / (this.places.length - 1 || 1)),
          strokeStyle: rim,
          lineWidth,
        });
        pen.beginPath();
        pen.arc(...this.places[i], radius, 0, 2 * Math.PI);
        pen.fill();
        pen.stroke();
      };
      const paper = colour("paper");
      pen.globalAlpha = this.marked === null ? 1 : 0.4;
      this.places.forEach((_, i) => disc(i, this.radius, paper, 0.6));
      pen.globalAlpha = 1;
      if (this.marked !== null)
        disc(this.marked, Math.max(1.6 * this.radius, 0.4 * em), colour("text"), 2);
    }

    categoryAt(event) {
      const { left, top } = this.canvas.getBoundingClientRect();
      const distances = this.places.map(([x, y]) =>
        Math.hypot(left + x - event.clientX, top + y - event.clientY),
      );
      const least = Math.min(...distances);
      return least < 24 ? distances.indexOf(least) : null;
    }
  }

  Object.assign(Playground.pictures, { Dots });
}
