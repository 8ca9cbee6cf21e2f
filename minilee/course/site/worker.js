// Python, in a thread of its own, so that the page goes on whatever an answer does.
// Each message is [the name of a task, ...its arguments], and gets {result} or {error} in reply.

let runner, session;

const tasks = {
  async load(address, zip) {
    const { loadPyodide } = await import(`${address}pyodide.mjs`);
    const pyodide = await loadPyodide({ indexURL: address });
    // A copy may hold PyPI's build of NumPy, whose checksum is not the one that Pyodide lists.
    await pyodide.loadPackage("numpy", { checkIntegrity: false });
    if (!pyodide.loadedPackages.numpy) {
      throw new Error(`NumPy is missing: ${pyodide.lockfile.packages.numpy.file_name}`);
    }
    const bytes = Uint8Array.from(atob(zip), (letter) => letter.charCodeAt(0));
    pyodide.unpackArchive(bytes, "zip");
    runner = pyodide.pyimport("minilee.course.site.runner");
    runner.use_native_integers();
  },
  begin(firstCell) {
    session?.destroy();
    session = runner.Session(firstCell, (...progress) => postMessage({ progress }));
  },
  replay: (code, checkLines, verdict) => session.replay(code, checkLines, verdict),
  check: (code, checkLines) => plain(session.check(code, checkLines)),
  run: (code) => plain(session.run(code)),
};

const plain = (dict) => dict.toJs({ dict_converter: Object.fromEntries });

onmessage = async ({ data: [task, ...values] }) => {
  try {
    postMessage({ result: await tasks[task](...values) });
  } catch (error) {
    postMessage({ error: String(error.message ?? error) });
  }
};
