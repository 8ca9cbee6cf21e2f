// Python, in a thread of its own, so that the page goes on whatever an answer does.
// Each message is [the name of a task, ...its arguments], and gets {result} or {error} in reply.

let pyodide, runner, session;

const tasks = {
  async load(address, isCopy, zip) {
    pyodide = await (isCopy ? loadCopy(address) : loadPublic(address));
    // A copy may hold PyPI's build of NumPy, whose checksum is not the one that Pyodide lists.
    await pyodide.loadPackage("numpy", { checkIntegrity: !isCopy });
    if (!pyodide.loadedPackages.numpy) {
      const file = pyodide.lockfile.packages.numpy.file_name;
      throw new Error(`${file} is missing${isCopy ? "" : ", or does not match its checksum"}`);
    }
    const bytes = Uint8Array.from(atob(zip), (letter) => letter.charCodeAt(0));
    pyodide.unpackArchive(bytes, "zip");
  },

  call(module, name, values) {
    const calls = pyodide.pyimport("minilee.course.site.calls");
    const converted = pyodide.toPy(values.map(withoutNull));
    try {
      return calls.call(module, name, converted);
    } finally {
      converted.destroy();
      calls.destroy();
    }
  },

  // The others run a lesson's cells: see runner.py.
  begin(firstCell, notRun = []) {
    if (!runner) {
      runner = pyodide.pyimport("minilee.course.site.runner");
      runner.use_native_integers();
    }
    session?.destroy();
    session = runner.Session(firstCell, (...progress) => postMessage({ progress }), notRun);
  },
  replay: (code, checkLines, verdict) => session.replay(code, checkLines, verdict),
  check: (code, checkLines) => plain(session.check(code, checkLines)),
  run: (code) => plain(session.run(code)),
};

const plain = (dict) => dict.toJs({ dict_converter: Object.fromEntries });

// Pyodide turns undefined into None, but null into an object of its own.
function withoutNull(value) {
  if (value === null) return undefined;
  if (Array.isArray(value)) return value.map(withoutNull);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withoutNull(part)]));
}

async function loadPublic(address) {
  const { loadPyodide } = await import(`${address}pyodide.mjs`);
  return loadPyodide({ indexURL: address });
}

// A browser refuses a module, or WebAssembly, that comes with the wrong media type. Many small
// servers do not know these two types, so each file is given its right type here.
async function loadCopy(address) {
  const importModule = async (name) => {
    const response = await fetch(address + name);
    if (!response.ok) throw new Error(`${name} is missing`);
    const source = new Blob([await response.blob()], { type: "text/javascript" });
    return import(URL.createObjectURL(source));
  };
  const instantiate = WebAssembly.instantiateStreaming;
  WebAssembly.instantiateStreaming = async (fetching, imports) => {
    const response = await fetching;
    if (!response.ok) postMessage({ error: `${response.url} is missing` }); // Pyodide would wait
    const headers = { "Content-Type": "application/wasm" };
    const hasItsType = response.headers.get("Content-Type") === headers["Content-Type"];
    return instantiate(hasItsType ? response : new Response(response.body, { headers }), imports);
  };
  const { loadPyodide } = await importModule("pyodide.mjs");
  const { default: createPyodideModule } = await importModule("pyodide.asm.mjs");
  return loadPyodide({ indexURL: address, createPyodideModule });
}

onmessage = async ({ data: [task, ...values] }) => {
  try {
    postMessage({ result: await tasks[task](...values) });
  } catch (error) {
    postMessage({ error: String(error.message ?? error) });
  }
};
