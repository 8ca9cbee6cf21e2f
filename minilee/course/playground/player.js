// Plays, pauses and steps. A recorded run has all its frames; a live one asks Python for each.
{
  const { view, find, say } = Playground;
  const { still } = Playground.pictures;

  // The least milliseconds before an epoch is shown. The first ones change the pictures most.
  const delayOf = (epoch) => Math.max(260 - 8 * epoch, 80);

  const call = (name, ...values) => python.call("minilee.course.playground.live", name, ...values);
  const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

  class Run {
    frames = [];
    asking = null;

    constructor({ scene, frames }, isLive) {
      Object.assign(this, { scene, isLive });
      frames.forEach((frame) => this.add(frame));
    }

    // Python sends only what is new of each corner.
    add(frame) {
      const before = this.frames.at(-1) ?? [];
      this.frames.push(frame.map((corner, i) => ({ ...before[i], ...corner })));
    }

    // Whoever wants the next frame while it is on its way waits for the same answer.
    extend() {
      this.asking ??= call("step")
        .then((frame) => this.add(frame))
        .finally(() => (this.asking = null));
      return this.asking;
    }
  }

  const player = {
    isPlaying: false,
    turn: 0, // whatever moves the run takes a new turn, and so ends the one before

    get isOver() {
      return view.epoch === view.run.scene.epochs;
    },

    // `epoch` is where to wait, or null to play. A reader who asks for less motion gets the end.
    open(run, epoch) {
      view.setRun(run);
      this.show(0);
      if (epoch === null && !still.matches) return this.play();
      return this.seek(epoch ?? run.scene.epochs);
    },

    async play() {
      const turn = this.takeTurn(true);
      // The first epoch solves the sums, and is the longest. Let a slider come to rest before it.
      if (view.run.frames.length === 1) await wait(200);
      while (turn === this.turn && !this.isOver) {
        const next = view.epoch + 1;
        const pause = wait(delayOf(next));
        await Promise.all([pause, next < view.run.frames.length || view.run.extend()]);
        if (turn !== this.turn) return;
        this.show(next);
      }
      if (turn === this.turn) this.pause();
    },

    async seek(wanted) {
      const turn = this.takeTurn(false);
      const epoch = Math.min(wanted, view.run.scene.epochs);
      while (view.run.frames.length <= epoch) {
        say(".epoch", view.run.frames.length - 1);
        await view.run.extend();
        if (turn !== this.turn) return;
      }
      this.show(epoch);
    },

    pause() {
      this.takeTurn(false);
    },

    takeTurn(isPlaying) {
      this.isPlaying = isPlaying;
      this.showButton();
      return ++this.turn;
    },

    show(epoch) {
      view.epoch = epoch;
      view.draw();
      say(".epoch", epoch);
      find(".timeline input").value = epoch;
      this.showButton();
    },

    showButton() {
      say(".play", this.isPlaying ? "Pause" : view.run && this.isOver ? "Again" : "Play");
    },
  };

  // Python is ready once it has loaded and imported minilee.
  let warmedIn = null;
  const isReady = () => python.ready && warmedIn === python.connection;
  async function getReady() {
    if (isReady()) return;
    await call("warm_up");
    warmedIn = python.connection;
  }

  async function recorded(preset) {
    if (!Playground.recordings[preset]) await loadScript(`assets/playground/recorded-${preset}.js`);
    return new Run(Playground.recordings[preset], false);
  }

  const live = async (settings, columns) => new Run(await call("start", settings, columns), true);

  Object.assign(Playground, { player, call, runs: { isReady, getReady, recorded, live } });
}
