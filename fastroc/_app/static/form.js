"use strict";

const MOST_SUGGESTED = 50;
// The analyses that a C-index does not have.
const NEED_CLASSES = ["curves", "cutoff", "smooth", "panel"];
const byId = (id) => document.getElementById(id);

function valueOf(form, name) {
  const field = form.elements[name];
  const isOff = !field || field.matches(":disabled") || (field.type === "checkbox" && !field.checked);
  return isOff ? "" : field.value;
}

function offerAnalyses(form) {
  const menu = form.elements.analysis;
  if (!menu) return;
  const hasTimes = valueOf(form, "has_follow_up") !== "";
  const hasClasses = !hasTimes || form.elements.horizon.value !== "";
  for (const option of menu.options) {
    const applies = { time: hasTimes, groups: !hasTimes }[option.value] ?? (hasClasses || !NEED_CLASSES.includes(option.value));
    option.hidden = option.disabled = !applies;
  }
  if (menu.selectedOptions[0].disabled) menu.selectedIndex = 0;
}

// A disabled fieldset keeps its values, but does not send them.
function showRelevantFields(form) {
  offerAnalyses(form);
  for (const group of form.querySelectorAll("[data-when]")) {
    group.hidden = group.disabled = !group.dataset.values.split(" ").includes(valueOf(form, group.dataset.when));
  }
}

// Of two classes, the choice of one settles the other. Which is the case is never guessed.
function completeClasses(changed) {
  const menus = [...(byId("classes")?.elements ?? [])];
  const opposite = { case: "control", control: "case" }[changed.value];
  if (menus.length === 2 && menus.includes(changed) && opposite) menus.find((menu) => menu !== changed).value = opposite;
}

function suggestMarkers(typed) {
  const names = JSON.parse(byId("names").textContent);
  const matches = names.filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
  byId("found").replaceChildren(...matches.slice(0, MOST_SUGGESTED).map((name) => new Option(name, name)));
}

function addMarker(form) {
  const list = form.elements.markers;
  list.value = `${list.value}\n${byId("find").value}`.trim();
  byId("find").value = "";
  list.dispatchEvent(new Event("change", { bubbles: true }));
}

const asQuery = (form) => new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== "")).toString();

// Replace a part of the page, and keep the focus and what is unfolded.
function swap(id, source) {
  const [old, fresh, active] = [byId(id), source.getElementById(id), document.activeElement];
  if (old.innerHTML === fresh.innerHTML) return;
  const isActive = (field) => (active.id ? field.id === active.id : field.name === active.name && (field.type !== "checkbox" || field.value === active.value));
  const hadFocus = old.contains(active);
  for (const part of old.querySelectorAll("details[open]")) source.getElementById(part.id)?.setAttribute("open", "");
  old.replaceChildren(...fresh.childNodes);
  if (hadFocus) [...old.querySelectorAll("input, select, textarea, button")].find(isActive)?.focus();
}

function watchForm(form, onChange) {
  showRelevantFields(form);
  form.addEventListener("change", ({ target }) => {
    completeClasses(target);
    showRelevantFields(form);
    onChange(target);
  });
  form.addEventListener("input", ({ target }) => {
    if (target.list) suggestMarkers(target.value);
    if (!target.matches("select, [type=checkbox]")) {
      showRelevantFields(form);
      onChange(null);
    }
  });
  form.addEventListener("click", ({ target }) => target.id === "add" && addMarker(form));
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.id === "find") {
      event.preventDefault();
      addMarker(form);
    }
  });
}
