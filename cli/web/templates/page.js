const main = document.querySelector("main");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// The token is a cookie by now, and need not stand in the address bar or the history.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

// Buttons

function setTheme(theme) {
  document.documentElement.style.colorScheme = localStorage.theme = theme;
}
if (localStorage.theme) setTheme(localStorage.theme);

async function copy(button, text) {
  const label = button.textContent;
  button.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not copied");
  await pause(1200);
  button.textContent = label;
}

// Numbers come with the largest first; another click reverses the order.
function sortBy(heading) {
  const table = heading.closest("table");
  const column = heading.cellIndex;
  const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : column > 0;
  const compare = (a, b) => (column > 0 ? a.dataset.number - b.dataset.number : a.textContent.localeCompare(b.textContent));
  const rows = [...table.tBodies[0].rows];
  rows.sort((a, b) => compare(a.cells[column], b.cells[column]) * (isDescending ? -1 : 1));
  table.tBodies[0].append(...rows);
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.ariaSort = isDescending ? "descending" : "ascending";
}

const BUTTONS = {
  theme() {
    const isDark = localStorage.theme ? localStorage.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    setTheme(isDark ? "light" : "dark");
  },
  link(button) {
    const shared = new URL(location);
    shared.searchParams.set("token", button.dataset.link);
    copy(button, shared.href);
  },
  copy: (button) => copy(button, button.previousElementSibling.textContent),
  sort: (button) => sortBy(button.closest("th")),
};
document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  BUTTONS[Object.keys(button?.dataset ?? {})[0]]?.(button);
});

// A form leaves its empty fields out of the address.
document.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// Keys: / searches, and j and k go to the next and the previous prompt or row.

function move(by) {
  const prompts = all("[data-prompt]");
  if (!prompts.length) {
    const stops = all("[data-stop]");
    return stops[Math.max(0, stops.indexOf(document.activeElement) + by)]?.focus();
  }
  const current = prompts.findIndex((link) => link.hash === location.hash);
  const here = prompts.findIndex((link) => link.classList.contains("here"));
  const first = here >= 0 ? here : prompts.findIndex((link) => link.href === document.querySelector("#continued a")?.href) + 1;
  prompts[current >= 0 ? current + by : first + Math.min(by, 0)]?.click();
}

const KEYS = { "/": () => document.querySelector("[type=search]").select(), j: () => move(1), k: () => move(-1) };
document.addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  event.preventDefault();
  KEYS[event.key]();
});

// The report searches itself.

document.querySelector("[data-sift]")?.addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/).filter(Boolean);
  const items = all("[data-item]");
  for (const item of items) item.hidden = !words.every((word) => item.textContent.toLowerCase().includes(word));
  for (const group of all("[data-group]")) {
    group.hidden = !group.querySelector("[data-item]:not([hidden])");
    group.open ||= words.length > 0;
  }
  main.classList.toggle("sifting", words.length > 0);
  const found = items.filter((item) => !item.hidden).length;
  document.querySelector(".sifted").textContent = words.length ? `${found} found on this page` : "";
});

// Live pages fetch themselves again when there is a new event. What has not changed stays, with its focus and folds.

const served = new WeakMap();
const isContainer = (element) => element.matches("[data-keyed], .timeline");
const keyOf = (element) => element.id || (isContainer(element) ? element.className : served.get(element));

function note(container) {
  for (const child of container.children) isContainer(child) ? note(child) : served.set(child, child.outerHTML);
}

function update(container, fresh) {
  const known = new Map([...container.children].map((child) => [keyOf(child), child]));
  const wanted = [...fresh.children].map((child) => {
    const old = known.get(keyOf(child));
    known.delete(keyOf(child));
    if (old && isContainer(old)) update(old, child);
    const stays = old && (isContainer(old) || "still" in old.dataset || served.get(old) === served.get(child));
    return stays ? old : child;
  });
  const kept = new Set(wanted);
  for (const child of [...container.children]) if (!kept.has(child)) child.remove();
  wanted.forEach((child, at) => container.children[at] === child || container.insertBefore(child, container.children[at]));
}

async function refresh() {
  const answer = await fetch(main.dataset.source || location.href);
  if (!answer.ok) throw new Error(answer.statusText);
  const fresh = new DOMParser().parseFromString((await answer.text()).replace(/<style>.*?<\/style>/s, ""), "text/html").querySelector("main");
  const follows = main.querySelector("[data-grows]") && scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 40;
  const focused = document.activeElement.getAttribute("href");
  note(fresh);
  update(main, fresh);
  Object.assign(main.dataset, fresh.dataset);
  if (focused && document.activeElement === document.body) all("a", main).find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  if (follows) scrollTo(0, document.body.scrollHeight);
}

async function follow() {
  const connection = document.querySelector(".connection");
  const STALE_MS = 60_000; // what is at work, and what is today, changes without an event too
  note(main);
  for (let took = 0, shownAt = Date.now(); ; ) {
    await pause(Math.max(main.dataset.pause, 3 * took));
    if (document.hidden) continue;
    const started = Date.now();
    let state = "live";
    try {
      const answer = await fetch("/edition");
      if (!answer.ok) throw new Error(answer.statusText);
      if ((await answer.text()) !== main.dataset.edition || started - shownAt > STALE_MS) {
        await refresh();
        shownAt = started;
      }
    } catch {
      state = "not connected";
    }
    if (connection.textContent !== state) connection.textContent = state;
    connection.classList.toggle("lost", state !== "live");
    took = Date.now() - started;
  }
}
if (main.dataset.edition) follow();
