// The page's end of worker.js. Nothing is loaded until the first `start`.

const LOADING_SECONDS = 180;
const SILENT_SECONDS = 20; // the checker stops most endless answers itself, and much sooner

class NotLoaded extends Error {}
class Lost extends Error {} // a cell crashed Python, or never ended
class Stopped extends Error {} // by the student

const python = {
  worker: null,
  abort: null, // rejects the request that is under way

  async start() {
    if (this.worker) return;
    let address = "the site's folder";
    try {
      if (!window.minileePackage) await loadScript("assets/package.js");
      const { publicPyodide, worker, zip } = window.minileePackage;
      address = (await copyOfPyodide()) ?? publicPyodide;
      this.worker = new Worker(workerAddress(worker), { type: "module" });
      await this.ask(["load", address, zip], { seconds: LOADING_SECONDS });
    } catch (error) {
      if (error instanceof Stopped) throw error;
      throw new NotLoaded(`Python could not be loaded from ${address}\n(${error.message})`);
    }
  },

  // Whatever goes wrong ends the worker, and the next `start` makes a new one.
  ask(message, { seconds = SILENT_SECONDS, onProgress } = {}) {
    let timer;
    return new Promise((resolve, reject) => {
      this.abort = (error) => {
        this.worker.terminate();
        this.worker = null;
        reject(error);
      };
      const lose = (reason) => this.abort?.(new Lost(reason));
      const wait = () => {
        clearTimeout(timer);
        timer = setTimeout(lose, 1000 * seconds, `it was still running after ${seconds} seconds`);
      };
      this.worker.onerror = (event) => lose(`Python crashed: ${event.message ?? "no reason given"}`);
      this.worker.onmessage = ({ data }) => {
        wait();
        if ("progress" in data) onProgress?.(...data.progress);
        else if ("error" in data) lose(data.error);
        else resolve(data.result);
      };
      wait();
      this.worker.postMessage(message);
    }).finally(() => {
      clearTimeout(timer);
      this.abort = null;
    });
  },

  stop() {
    this.abort?.(new Stopped());
  },
};

function loadScript(src) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`${src} is missing or out of reach`));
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
