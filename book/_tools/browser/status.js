// A bar beneath a notebook in the browser: how starting and running are going, and where the work is kept.

const notebook = new URLSearchParams(location.search).get("path") ?? "";
const book = new URL("../../book/", location.href);
const startup = new URL("startup.py", document.currentScript.src);
const bar = document.body.appendChild(document.createElement("aside"));
bar.id = "book-status";

function explainServing() {
  const folder = decodeURIComponent(new URL("../../", location.href).pathname);
  const windows = /^\/[A-Za-z]:/.test(folder);
  bar.className = "whole-page";
  bar.innerHTML = `
    <h1>One more step</h1>
    <p>A browser will not start Python from a file. Serve the book with this command:</p>
    <pre></pre>
    <p>Leave it running, and <a>open the notebook</a>.</p>`;
  bar.querySelector("pre").textContent = windows
    ? `py -m http.server 8000 --bind 127.0.0.1 --directory "${folder.slice(1, -1)}"`
    : `python3 -m http.server 8000 --bind 127.0.0.1 --directory '${folder.replaceAll("'", "'\\''")}'`;
  bar.querySelector("a").href = `http://127.0.0.1:8000/run/notebooks/index.html${location.search}`;
}

function showStatus() {
  bar.innerHTML = `
    <progress max="3" value="0" aria-label="Starting Python"></progress>
    <span role="status"></span>
    <button class="to-error" hidden>Show the error</button>
    <button class="restart" hidden>Restart Python</button>
    <button data-command="notebook:run-all-cells" disabled>Run all</button>
    <button data-command="docmanager:download" disabled>Download</button>
    <a class="page">Back to the book</a>
    <small>Your work is kept in this browser only, and a new edition will not overwrite it.
      <a class="help" target="_blank">More</a></small>`;
  bar.querySelector(".page").href = book + notebook.replace(/\.ipynb$/, ".html");
  bar.querySelector(".help").href = book + "manual/running.html#where-your-work-is-kept";
  new ResizeObserver(() =>
    document.body.style.setProperty("--book-status", `${bar.offsetHeight}px`),
  ).observe(bar);

  for (const button of bar.querySelectorAll("[data-command]")) {
    button.onclick = async () => {
      await window.jupyterapp.commands.execute("docmanager:save"); // a download is of the saved file
      await window.jupyterapp.commands.execute(button.dataset.command);
    };
  }
  bar.querySelector(".to-error").onclick = showError;
  bar.querySelector(".restart").onclick = () => panel().sessionContext.restartKernel();
  setInterval(refresh, 250);
}

const SLOW_START = 180; // seconds, after which a download may have failed
const SLOW_STOP = 3; // seconds that a cell has to end by itself, after Stop
const panel = () => window.jupyterapp?.shell.currentWidget;
const now = () => performance.now() / 1000;

let watched; // the kernel's connection, which outlasts a restart
let python = { began: now() }; // what is known of Python since it last started

function refresh() {
  const kernel = panel()?.sessionContext?.session?.kernel;
  if (kernel && kernel !== watched) watch(kernel);
  if (kernel && kernel.status !== "restarting" && !python.asked) startPython(kernel, python);
  if (python.error && !python.error.shown && kernel?.status === "idle") showError();

  const [state, text] = describe(kernel);
  if (bar.dataset.state !== state) bar.dataset.state = state;
  const status = bar.querySelector("[role=status]");
  if (status.textContent !== text) status.textContent = text;
  bar.querySelector("progress").value = kernel ? 2 : 1;
  bar.querySelector(".to-error").hidden = state !== "error";
  bar.querySelector(".restart").hidden = state !== "stuck";
  for (const button of bar.querySelectorAll("[data-command]")) button.disabled = !kernel;
}

function describe(kernel) {
  const seconds = Math.round(now() - python.began);
  if (python.missing) {
    return ["failed", `${python.missing} could not be downloaded. Check your network, and reload.`];
  }
  if (!kernel) return ["starting", `Step 1 of 2, loading the notebook: ${seconds} s`];
  if (!python.ready) {
    const remark =
      seconds < SLOW_START
        ? "A first visit downloads up to 85 MB."
        : "Unless your network is slow, a download has failed: reload.";
    return ["starting", `Step 2 of 2, starting Python: ${seconds} s. ${remark}`];
  }
  if (kernel.status !== "idle") {
    if (!python.stopped || now() - python.stopped < SLOW_STOP) return ["busy", "Running"];
    return ["stuck", "Stop cannot end a running cell here. A restart keeps your code, but clears its variables."];
  }
  if (python.error?.name === "NotImplementedError") {
    return ["error", "Stopped at a part that is not written yet."];
  }
  return python.error ? ["error", `Stopped at an error: ${python.error.name}`] : ["ready", "Ready"];
}

function watch(kernel) {
  if (watched) {
    python = { began: now() };
  } else {
    saveInTurn(panel().context);
    window.jupyterapp.commands.commandExecuted.connect((_, { id }) => {
      if (id.includes("interrupt") && watched.status === "busy") python.stopped ??= now();
    });
  }
  watched = kernel;
  kernel.statusChanged.connect((_, status) => {
    if (status === "restarting") python = { began: now() };
    if (status === "idle") python.stopped = undefined;
  });

  const cells = new Map(); // by the id of the request to run them
  kernel.anyMessage.connect((_, { msg }) => {
    if (msg.header.msg_type === "execute_request" && msg.metadata.cellId) {
      cells.set(msg.header.msg_id, msg.metadata.cellId);
      python.error = undefined;
    }
    const cell = cells.get(msg.parent_header.msg_id);
    if (msg.header.msg_type === "error" && cell && msg.content.ename !== "Kernel Interrupt") {
      // Pyodide's kernel names an error as <class 'NameError'>.
      python.error ??= { cell, name: msg.content.ename.replace(/^<class '(.*)'>$/, "$1") };
    }
  });
}

// Of two saves at once, the second would take the first for another tab's, and offer to revert.
function saveInTurn(context) {
  const save = context.save.bind(context);
  let last = Promise.resolve();
  context.save = () => (last = last.then(save, save));
}

async function startPython(kernel, own) {
  own.asked = true;
  const config = JSON.parse(document.getElementById("jupyter-config-data").textContent);
  const settings = config.litePluginSettings["@jupyterlite/pyodide-kernel-extension:kernel"];
  let source;
  try {
    source = await download(startup);
    // The kernel waits for ever, and says nothing, if Pyodide cannot be fetched.
    download(settings.pyodideUrl).catch(() => (own.missing = "Python"));
  } catch {
    own.missing = "Part of this page";
    return;
  }
  const call = `${source}\nstart(${JSON.stringify(settings.loadPyodideOptions.packages)})`;
  const code = `exec(${JSON.stringify(call)}, {})`; // so that it takes none of the reader's names
  const request = kernel.requestExecute({ code, store_history: false, stop_on_error: false });
  let printed = "";
  request.onIOPub = ({ content }) => {
    if (content.name === "stdout") printed += content.text;
  };
  await request.done.catch(() => {}); // a restart cancels it
  own.missing ??= printed.trim();
  own.ready = true;
}

async function download(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} is missing`);
  return response.text();
}

// Run all goes to the foot of the notebook, however far it got.
function showError() {
  python.error.shown = true;
  const { content } = panel();
  const index = content.widgets.findIndex((cell) => cell.model.id === python.error.cell);
  if (index < 0) return;
  const cell = content.widgets[index];
  content.activeCellIndex = index;
  cell.inputHidden = cell.outputHidden = false;
  requestAnimationFrame(() => cell.outputArea.node.scrollIntoView({ block: "center" }));
}

// Python looks for a file beside its notebook, so the list with the Upload button opens there.
function listFilesBesideTheNotebook() {
  const list = new URL("../tree", location.href).href;
  const folder = notebook.split("/").slice(0, -1).join("/");
  if (!folder) return;
  const beside = `${list}/index.html?folder=${encodeURIComponent(folder)}`;
  const isList = (address) => new URL(address, location.href).href === list;
  const open = window.open.bind(window);
  window.open = (address, ...rest) => open(isList(address ?? "") ? beside : address, ...rest);
  document.addEventListener("click", ({ target }) => {
    const link = target.closest?.("a[href]");
    if (link && isList(link.href)) link.href = beside;
  });
}

// The manual and the reference are pages of the book, not files of this site.
function openPagesInTheBook(event) {
  const link = event.target.closest?.(".jp-RenderedMarkdown a[href]");
  const [, page] = link?.href.match(/\/run\/(?:files|notebooks)\/(.*)\.md\b/) ?? [];
  if (!page) return;
  event.preventDefault();
  event.stopPropagation();
  window.open(`${book}${page}.html${link.hash}`);
}

if (location.protocol === "file:") {
  explainServing();
} else {
  showStatus();
  listFilesBesideTheNotebook();
  document.addEventListener("click", openPagesInTheBook, true);
}
