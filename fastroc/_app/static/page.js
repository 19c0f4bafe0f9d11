"use strict";

// The address always holds the form's choices. With `run`, the page also shows their results.
const isRun = () => new URLSearchParams(location.search).has("run");
const STOPPED = '<p class="error" role="alert">fastroc has stopped. Start it again, and open your file.</p>';
const CHANGED = '<p class="hint">The choices have changed. Run them to see their results.</p>';
// Fields that change which columns and classes there are. Others change only the preview.
const RESHAPES = ["outcome", "has_follow_up"];

function checkSize(form) {
  document.addEventListener("change", () => {
    const inputs = [...form.elements].filter((each) => each.type === "file");
    const size = inputs.reduce((sum, input) => sum + (input.files[0]?.size ?? 0), 0);
    inputs[0].setCustomValidity(size > form.dataset.maxBytes ? form.dataset.tooLarge : "");
  });
}

// Only this browser knows the keys of its data sets.
const knownKeys = () => JSON.parse(localStorage.keys ?? "[]");

async function listKept() {
  const body = new URLSearchParams(knownKeys().map((key) => ["key", key]));
  byId("kept").innerHTML = await (await fetch("/kept", { method: "POST", body })).text();
}

function loadPlotly() {
  const script = Object.assign(document.createElement("script"), { src: "/plotly.js" });
  return new Promise((onload) => document.head.append(Object.assign(script, { onload })));
}

function showProgress({ share, seconds }) {
  const bar = byId("waiting").querySelector("progress");
  byId("waiting").hidden = false;
  if (share > 0 && share < 1) bar.value = share;
  else bar.removeAttribute("value");
  byId("seconds").textContent = `${seconds} s`;
}

async function showResults() {
  const [results, query] = [byId("results"), location.search];
  results.ariaBusy = true;
  try {
    let response;
    while ((response = await fetch(`${location.pathname}/results${query}`)).status === 202) {
      const progress = await response.json();
      if (query !== location.search) return;
      showProgress(progress);
    }
    const html = await response.text();
    if (html.includes('class="chart"')) await loadPlotly();
    if (query !== location.search) return;
    // The server has escaped every name in this fragment.
    results.innerHTML = html;
    drawCharts(results);
  } catch {
    results.innerHTML = STOPPED;
  }
  byId("waiting").hidden = true;
  results.ariaBusy = false;
  results.focus({ preventScroll: true });
  if (results.getBoundingClientRect().top > innerHeight / 2) results.scrollIntoView();
}

// A run keeps its place in the history, so Back returns to it.
function leaveResults(form, message) {
  const wasRun = isRun();
  if (wasRun && byId("results").ariaBusy === "true") {
    fetch(`${location.pathname}/cancel${location.search}`, { method: "POST" });
  }
  history[wasRun ? "pushState" : "replaceState"](null, "", `?${asQuery(form)}`);
  if (wasRun) {
    byId("results").innerHTML = message;
    byId("waiting").hidden = true;
    byId("results").ariaBusy = false;
  }
}

async function refresh(form, changed) {
  const reshapes = RESHAPES.includes(changed.name) || changed.closest("#reading") || changed.name === "omit_missing";
  form.ariaBusy = true;
  let query, page;
  // An answer is for the choices that were sent, so it must not undo later ones.
  do {
    query = location.search;
    page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  } while (query !== location.search && !isRun());
  if (!page.getElementById("fields")) location.reload();
  else if (!isRun()) {
    swap("preview", page);
    if (reshapes) swap("fields", page);
    byId("run").hidden = page.getElementById("run").hidden;
    showRelevantFields(form);
    leaveResults(form, "");
  }
  form.ariaBusy = false;
}

function start(form) {
  const key = document.querySelector("main").dataset.key;
  if (key) localStorage.keys = JSON.stringify([...new Set([...knownKeys(), key])].slice(-500));
  let shown;
  watchForm(form, (changed) => {
    if (asQuery(form) !== shown) leaveResults(form, CHANGED);
    shown = asQuery(form);
    if (changed?.matches("[data-reloads]")) refresh(form, changed);
  });
  shown = asQuery(form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.replace(`?${asQuery(form)}&run=1`);
  });
  byId("cancel").addEventListener("click", () => {
    leaveResults(form, '<p class="hint">Cancelled.</p>');
    byId("run").focus();
  });
  if (isRun()) {
    byId("fields")?.scrollTo(0, byId("fields").scrollHeight);
    showResults();
  }
}

// Whatever a browser would restore, the page is drawn again from its address.
addEventListener("popstate", () => location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());
for (const form of document.querySelectorAll("[data-max-bytes]")) checkSize(form);
if (byId("kept")) listKept();
if (byId("choices")) start(byId("choices"));
