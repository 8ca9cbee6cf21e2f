// Hands the reader's file to Python, in this browser's worker, and offers its columns.
{
  const { root, find, call, facts } = Playground;
  const menus = [...root.querySelectorAll(".picks select")];
  const fields = [...root.querySelectorAll("[data-option]")];
  let installedIn = null; // the worker that has chardet

  Playground.file = {
    chosen: null,
    readIn: null, // the worker that has read it
    warnings: [],

    // The target and the two columns of labels.
    get columns() {
      return menus.map((menu) => menu.value);
    },

    choose(file) {
      // One file's decimal mark could misread the next file without a word.
      if (file !== this.chosen) fields.forEach((field) => (field.value = ""));
      this.chosen = file;
      this.readIn = null;
      find(".picks").hidden = true;
      if (file.size > facts.maxBytes) {
        this.chosen = null;
        throw new Error(`${file.name} ${facts.tooLarge}`);
      }
    },

    async read() {
      const file = this.chosen;
      if (!file || this.readIn === python.connection) return;
      if (installedIn !== python.connection) {
        if (!Playground.chardet) await loadScript("assets/playground/chardet.js");
        await call("install", Playground.chardet);
        installedIn = python.connection;
      }
      const options = Object.fromEntries(
        fields.map((field) => [field.dataset.option, field.value]),
      );
      const content = new Uint8Array(await file.arrayBuffer());
      const found = await call("open_file", file.name, content, options).catch((error) => {
        find(".own details").open = true; // read_csv's message names the option that settles it
        throw error;
      });
      if (file !== this.chosen) return;
      menus.forEach((menu, i) => {
        const names = i === 0 ? found.targets : found.columns;
        menu.replaceChildren(...names.map((name) => new Option(name, name)));
        menu.value = found.suggestion[i];
      });
      find(".picks").hidden = false;
      this.warnings = found.warnings;
      this.readIn = python.connection;
    },
  };
}
