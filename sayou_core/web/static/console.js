import { all, counted, make, notify, one, request, url } from "./shared.js";

function on(type, selector, act) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) act(element, event);
  }, true);
}

// The layout: menu, theme, notices and file tree

on("click", "#menu", (button) => {
  button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") === "false");
});
on("click", "#show-keys", () => one("#keys").showModal());
on("click", "#notice p", (notice) => notice.remove());
on("click", "#theme", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme === system ? "" : root.dataset.theme;
});
on("change", "[data-auto]", (form) => form.requestSubmit());
on("submit", "form:has([data-busy])", (form) => {
  const button = one("[data-busy]", form);
  button.textContent = button.dataset.busy;
  button.disabled = true;
});
on("toggle", "[data-listing]", async (folder) => {
  if (!folder.open || one("li", folder)) return;
  try {
    one("ul", folder).innerHTML = await (await request(folder.dataset.listing)).text();
  } catch (error) {
    folder.open = false;
    notify(error.message, true);
  }
});
const here = one(".tree [aria-current]");
// Scroll the tree to the open note. scrollIntoView would also change where Tab starts.
if (here) one(".tree").scrollTop = here.offsetTop - innerHeight * 0.7;

// Search as you type

const search = one("#search");
let pending = new AbortController();
let shown = Promise.resolve();

async function showResults() {
  pending.abort();
  const { signal } = (pending = new AbortController());
  const values = Object.fromEntries(new FormData(search));
  await new Promise((resolve) => setTimeout(resolve, 70));
  try {
    one("#results").innerHTML = await (await request(url("results", values), { signal })).text();
    history.replaceState(null, "", url("", values));
  } catch (error) {
    if (signal.aborted) return;
    // Replace the previous results, which would otherwise look like the answer to this query.
    const banner = make("div", { className: "banner bad", role: "alert" }, error.message);
    one("#results").replaceChildren(banner);
  }
}

search?.addEventListener("input", () => (shown = showResults()));
// Search for anything that was typed before this script loaded.
addEventListener("pageshow", () => {
  if (search && search.elements.q.value !== search.elements.q.defaultValue) shown = showResults();
});
search?.addEventListener("submit", async (event) => {
  event.preventDefault();
  await shown;
  one("[data-row]")?.click();
});

// A search result links to #L<line>. Highlight the block at that line, and scroll to it.

const line = Number(/^#L(\d+)$/.exec(location.hash)?.[1]);
if (line) {
  const blocks = all(".prose [data-line]");
  const block = blocks.findLast((each) => each.dataset.line <= line);
  if (one("#whole") && block === blocks.at(-1)) location.replace(one("#whole").href + location.hash);
  block?.classList.add("found");
  if (block?.getBoundingClientRect().bottom > innerHeight) block.scrollIntoView();
}

// The editor. It saves with fetch, so that the text stays on screen if saving fails.

let isUnsaved = false;
on("input", "#editor", () => (isUnsaved = true));
on("click", "[data-leave]", () => (isUnsaved = false));
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
on("submit", "#editor", async (form, event) => {
  event.preventDefault();
  const button = one(".primary", form);
  if (button.disabled) return;
  button.disabled = true;
  try {
    const body = new URLSearchParams(new FormData(form));
    const response = await request(form.action, { method: "POST", body }, [400, 409]);
    if (response.ok) {
      isUnsaved = false;
      location.assign((await response.json()).next);
      return;
    }
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    form.replaceWith(one("#editor", page));
    one("textarea").focus();
  } catch (error) {
    notify(`Not saved, so copy your text before you leave. ${error.message}`, true);
  }
  button.disabled = false;
});

// Lists with checkboxes

function updateCount(form) {
  const boxes = all("li [type=checkbox]", form);
  const ticked = boxes.filter((box) => box.checked).length;
  // data-ticks counts the notes that are included but not listed, because there are too many.
  const total = ticked + Number(form.dataset.ticks);
  one("[data-ticked]", form).textContent = total ? counted(total, "note") : "";
  one("button", form).disabled = !ticked;
  one("[data-all]", form).checked = ticked === boxes.length;
  one("[data-all]", form).indeterminate = ticked > 0 && ticked < boxes.length;
}

on("change", "[data-ticks]", (form, { target }) => {
  if (target.matches("[data-all]")) {
    for (const box of all("li [type=checkbox]", form)) box.checked = target.checked;
  }
  updateCount(form);
});
addEventListener("pageshow", () => all("[data-ticks]").forEach(updateCount));

// Keyboard shortcuts

function step(by) {
  const rows = all("[data-row]");
  const next = rows.indexOf(document.activeElement) + by;
  (next < 0 ? one("[data-find]") : rows[next])?.focus();
}

// True after the key "g", when the next key chooses the page to go to.
let isGoing = false;
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const hasCommand = event.ctrlKey || event.metaKey;
  if (hasCommand && (key === "Enter" || key === "s") && one("#editor")) {
    event.preventDefault();
    one("#editor").requestSubmit();
  }
  if (hasCommand || event.altKey || event.isComposing || one("dialog[open]")) return;
  const wasGoing = isGoing;
  isGoing = false;
  const isArrow = key === "ArrowDown" || key === "ArrowUp";
  const having = (name) => all(`[data-${name}]`).find((each) => each.dataset[name] === key);
  if (isArrow && target.matches("[data-row], [data-find]")) step(key === "ArrowDown" ? 1 : -1);
  else if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") target.blur();
    return;
  } else if (wasGoing) having("go")?.click();
  else if (key === "g") isGoing = true;
  else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else if (key === "c") location.assign(url("edit"));
  else if (key === "/") one("[data-find]") ? one("[data-find]").select() : location.assign(url(""));
  else if (having("key")) having("key").click();
  else return;
  event.preventDefault();
});
