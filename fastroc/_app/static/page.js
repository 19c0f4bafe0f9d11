"use strict";

const MOST_LISTED = 200;
const byId = (id) => document.getElementById(id);
const options = (names) => names.map((name) => new Option(name, name));

function checkSize(form) {
  const inputs = [...form.querySelectorAll("[type=file]")];
  form.addEventListener("change", () => {
    const size = inputs.reduce((sum, input) => sum + (input.files[0]?.size ?? 0), 0);
    inputs[0].setCustomValidity(size > form.dataset.maxBytes ? form.dataset.tooLarge : "");
  });
}

// A disabled fieldset keeps its values, but does not send them.
function showRelevantFields(form) {
  for (const group of form.querySelectorAll("[data-when]")) {
    const value = form.elements[group.dataset.when].value;
    group.hidden = group.disabled = !group.dataset.values.split(" ").includes(value);
  }
}

function offerOutcomes(form, data) {
  const { outcome, positive, negative } = form.elements;
  const classes = new Map(data.outcomes);
  // Which class is a case is never guessed.
  function offerClasses() {
    const names = classes.get(outcome.value) ?? [];
    positive.replaceChildren(new Option("Choose…", ""), ...options(names));
    negative.replaceChildren(new Option(names.length > 2 ? "Choose…" : "The other class", ""), ...options(names));
  }
  outcome.replaceChildren(...options([...classes.keys()]));
  outcome.addEventListener("change", offerClasses);
  offerClasses();
  positive.value = data.positive ?? "";
}

// The standard is one of the chosen markers, or one of the groups that are compared.
function offerStandards(form, data, markers) {
  const { analysis, by, standard } = form.elements;
  if (analysis.value !== "compare") return;
  const names = by.value ? new Map(data.outcomes).get(by.value) ?? [] : markers();
  const before = standard.value;
  standard.replaceChildren(new Option("None", ""), ...options(names));
  standard.value = names.includes(before) ? before : "";
}

// Returns a function that gives the chosen names. Only the first matches are listed.
function offerMarkers(form, names) {
  const chosen = new Set(names);
  const available = () => names.filter((name) => name !== form.elements.outcome.value);
  const current = () => available().filter((name) => chosen.has(name));

  function matches() {
    const terms = byId("filter").value.toLowerCase().split(",").map((term) => term.trim()).filter(Boolean);
    return available().filter((name) => !terms.length || terms.some((term) => name.toLowerCase().includes(term)));
  }

  function count() {
    const found = matches().length;
    const rest = found > MOST_LISTED ? ` The list shows ${MOST_LISTED} of ${found} matches; the buttons act on all.` : "";
    byId("chosen").textContent = `${current().length} of ${available().length} chosen.${rest}`;
  }

  function checkbox(name) {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: chosen.has(name) });
    box.addEventListener("change", () => {
      chosen[box.checked ? "add" : "delete"](name);
      count();
    });
    const label = document.createElement("label");
    label.append(box, " ", name);
    return label;
  }

  function list() {
    byId("markers").replaceChildren(...matches().slice(0, MOST_LISTED).map(checkbox));
    count();
  }

  for (const action of ["only", "add", "remove"]) {
    byId(action).addEventListener("click", () => {
      if (action === "only") chosen.clear();
      for (const name of matches()) chosen[action === "remove" ? "delete" : "add"](name);
      list();
      form.dispatchEvent(new Event("change"));
    });
  }
  byId("filter").addEventListener("input", list);
  byId("filter").addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  form.elements.outcome.addEventListener("change", list);
  list();
  return current;
}

const asRequest = (form, markers) => JSON.stringify({ fields: Object.fromEntries(new FormData(form)), markers });
// The request that the results on show were computed from.
let shown = null;

function dropStaleResults(form, markers) {
  if (shown === null || shown === asRequest(form, markers())) return;
  shown = null;
  byId("results").innerHTML = '<p class="hint">The choices have changed. Run them to see their results.</p>';
}

async function run(form, markers) {
  const results = byId("results");
  const button = form.querySelector(":scope > button");
  const body = asRequest(form, markers());
  const label = button.textContent;
  button.textContent = "Working…";
  results.ariaBusy = button.disabled = true;
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(location.pathname, { method: "POST", headers, body });
    // The server has escaped every name in this fragment.
    results.innerHTML = await response.text();
  } catch {
    results.innerHTML = '<p class="error" role="alert">fastroc has stopped. Start it again.</p>';
  }
  shown = body;
  dropStaleResults(form, markers);
  button.textContent = label;
  results.ariaBusy = button.disabled = false;
  results.firstElementChild?.scrollIntoView({ block: "nearest" });
}

function start(form) {
  let markers = () => [];
  if (byId("dataset")) {
    const data = JSON.parse(byId("dataset").textContent);
    offerOutcomes(form, data);
    markers = offerMarkers(form, data.markers);
    form.addEventListener("change", (event) => event.target.name === "standard" || offerStandards(form, data, markers));
  }
  showRelevantFields(form);
  form.addEventListener("change", () => showRelevantFields(form));
  for (const kind of ["input", "change"]) form.addEventListener(kind, () => dropStaleResults(form, markers));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(form, markers);
  });
}

if (byId("upload")) checkSize(byId("upload"));
if (byId("choices")) start(byId("choices"));
