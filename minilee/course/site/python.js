// The page's end of worker.js. Nothing is loaded until the first `start` or `call`.

const LOADING_SECONDS = 180;
const SILENT_SECONDS = 20; // the checker stops most endless answers itself, and much sooner

class NotLoaded extends Error {} // its message is for the reader
class Lost extends Error {} // Python crashed, or never answered
class Stopped extends Error {} // by the reader

// An exception of the function that was called. Python goes on.
class PythonError extends Error {
  constructor({ type, message }) {
    super(message);
    this.type = type;
  }
}

// One worker, from its start to its end. It answers requests one at a time, in their order.
class Connection {
  worker = null;
  waiting = []; // the requests that have had no answer yet
  timer = null;
  ended = null; // the error that ended it

  async load() {
    let address = "the site's folder";
    try {
      if (!window.minileePackage) await loadScript("assets/package.js");
      const { publicPyodide, worker, zip } = window.minileePackage;
      const copy = await copyOfPyodide();
      address = copy ?? publicPyodide;
      if (this.ended) throw this.ended;
      this.worker = new Worker(workerAddress(worker), { type: "module" });
      this.worker.onmessage = ({ data }) => this.receive(data);
      this.worker.onerror = (event) => {
        this.end(new Lost(`Python crashed: ${event.message ?? "no reason was given"}`));
      };
      await this.ask(["load", address, copy !== null, zip], { seconds: LOADING_SECONDS });
    } catch (error) {
      this.end(error);
      if (error instanceof Stopped) throw error;
      throw new NotLoaded(`Python could not be loaded from ${address}\n(${error.message})`);
    }
  }

  ask(message, { seconds = SILENT_SECONDS, onProgress } = {}) {
    return new Promise((resolve, reject) => {
      if (this.ended) return reject(this.ended);
      this.waiting.push({ resolve, reject, seconds, onProgress });
      if (this.waiting.length === 1) this.restartTimer();
      this.worker.postMessage(message);
    });
  }

  receive(data) {
    if ("error" in data) return this.end(new Lost(data.error));
    if ("progress" in data) this.waiting[0].onProgress?.(...data.progress);
    else this.waiting.shift().resolve(data.result);
    this.restartTimer();
  }

  restartTimer() {
    clearTimeout(this.timer);
    if (this.waiting.length === 0) return;
    const { seconds } = this.waiting[0];
    const error = new Lost(`it was still running after ${seconds} seconds`);
    this.timer = setTimeout(() => this.end(error), 1000 * seconds);
  }

  end(error) {
    this.ended ??= error;
    clearTimeout(this.timer);
    this.worker?.terminate();
    for (const request of this.waiting.splice(0)) request.reject(error);
  }
}

// Whatever goes wrong ends the worker, and the next `start` makes a new one.
const python = {
  connection: null,
  loading: null,
  loaded: false,

  get ready() {
    return this.loaded && !this.connection.ended;
  },

  start() {
    if (!this.connection || this.connection.ended) {
      this.connection = new Connection();
      this.loaded = false;
      this.loading = this.connection.load().then(() => {
        this.loaded = true;
      });
    }
    return this.loading;
  },

  // Send one of worker.js's tasks to a Python that has started.
  ask(message, options) {
    return this.connection.ask(message, options);
  },

  // Call a function of any module of minilee. calls.py says how values travel.
  async call(module, name, ...values) {
    await this.start();
    const reply = JSON.parse(await this.ask(["call", module, name, values]));
    if (reply.raised) throw new PythonError(reply.raised);
    return reply.returned;
  },

  stop() {
    this.connection?.end(new Stopped());
  },
};

function loadScript(src) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`${src} is missing, or cannot be reached`));
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

const onDisk = location.protocol === "file:";

async function copyOfPyodide() {
  if (onDisk) return null; // a browser would not load it
  const address = new URL("pyodide/", location.href).href;
  try {
    // Some servers answer for any name, so see that this is Pyodide's list of packages.
    const signal = AbortSignal.timeout(1000 * SILENT_SECONDS);
    const list = await (await fetch(`${address}pyodide-lock.json`, { signal })).json();
    return list.packages ? address : null;
  } catch {
    return null;
  }
}

// A page on disk may start a module only from a data: address. Such a worker belongs to no site,
// so on a server it could not fetch the copy of Pyodide.
function workerAddress(source) {
  if (onDisk) return `data:text/javascript,${encodeURIComponent(source)}`;
  return URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
}
