"use strict";

// Okabe and Ito's colours and the dashes, as in the figures for print.
const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9"];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];
const CONFIG = { responsive: true, displayModeBar: false };
const NAMED_DOTS = 3;

// Plotly reads tags in text, and names come from files.
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const rate = (value) => (Number.isNaN(value) ? "undefined" : value.toFixed(3));
const amount = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });

function layout(xaxis, yaxis, more) {
  const margin = { l: 55, r: 10, t: 10, b: 45 };
  return { xaxis, yaxis, margin, showlegend: false, hovermode: "closest", font: { family: "system-ui" }, ...more };
}

function curveTrace({ name, tp, fp, rules }, index) {
  const x = fp.map((count) => count / fp.at(-1));
  const y = tp.map((count) => count / tp.at(-1));
  const hovertext = x.map((fpr, at) => {
    const threshold = rules ? `<br>Positive: ${literal(rules[at])}` : "";
    return `${literal(name)}${threshold}<br>Sensitivity ${rate(y[at])}<br>Specificity ${rate(1 - fpr)}`;
  });
  const line = { color: COLOURS[index % COLOURS.length], dash: DASHES[index % DASHES.length] };
  return { x, y, hovertext, line, mode: "lines", hoverinfo: "text" };
}

function showTable(chart, { tp, fp, rules }, at, prevalence) {
  const [cases, controls] = [tp.at(-1), fp.at(-1)];
  const rows = [[tp[at], fp[at]], [cases - tp[at], controls - fp[at]], [cases, controls]];
  const cells = rows.flatMap(([first, second]) => [first, second, first + second]);
  chart.querySelectorAll("td").forEach((cell, index) => (cell.textContent = amount(cells[index])));
  const share = prevalence ?? cases / (cases + controls);
  const [sensitivity, specificity] = [tp[at] / cases, 1 - fp[at] / controls];
  const ppv = (share * sensitivity) / (share * sensitivity + (1 - share) * (1 - specificity));
  const npv = ((1 - share) * specificity) / ((1 - share) * specificity + share * (1 - sensitivity));
  chart.querySelector("output").textContent = rules[at];
  chart.querySelector("[type=range]").ariaValueText = rules[at];
  chart.querySelector(".rates").textContent =
    `Sensitivity ${rate(sensitivity)}, specificity ${rate(specificity)}. ` +
    `At a prevalence of ${rate(share)}: PPV ${rate(ppv)}, NPV ${rate(npv)}.`;
}

function drawCurves(chart, plot, { series, prevalence }) {
  const traces = series.map(curveTrace);
  const point = { x: [], y: [], mode: "markers", hoverinfo: "skip", marker: { size: 11, color: "white", line: { width: 2.5 } } };
  const axis = (text) => ({ title: { text }, range: [-0.015, 1.015], zeroline: false, constrain: "domain" });
  const chance = { type: "line", x0: 0, y0: 0, x1: 1, y1: 1, line: { color: "#999", width: 1 } };
  const square = layout(axis("1 − specificity"), { ...axis("Sensitivity"), scaleanchor: "x" }, { shapes: [chance] });
  Plotly.newPlot(plot, [...traces, point], square, CONFIG);
  chart.querySelectorAll("[type=checkbox]").forEach((box, index) => {
    box.nextElementSibling.style.background = traces[index].line.color;
    box.addEventListener("change", () => Plotly.restyle(plot, { visible: box.checked }, index));
  });

  const [menu, slider] = chart.querySelectorAll("select, [type=range]");
  if (!slider) return;
  function cut() {
    const [index, at] = [menu.selectedIndex, slider.valueAsNumber];
    showTable(chart, series[index], at, prevalence);
    const { x, y, line } = traces[index];
    Plotly.restyle(plot, { x: [[x[at]]], y: [[y[at]]], "marker.line.color": line.color }, traces.length);
  }
  function choose(index, at = series[index].start) {
    menu.selectedIndex = index;
    slider.max = series[index].tp.length - 1;
    slider.value = at;
    cut();
  }
  slider.addEventListener("input", cut);
  menu.addEventListener("change", () => choose(menu.selectedIndex));
  plot.on("plotly_click", ({ points: [clicked] }) => choose(clicked.curveNumber, clicked.pointNumber));
  choose(0);
}

function drawVolcano(_, plot, { names, auc, evidence, adjusted, found, quantity }) {
  const hovertext = names.map((name, at) => `${literal(name)}<br>${quantity} ${rate(auc[at])}<br>Adjusted p ${literal(adjusted[at])}`);
  const marker = { size: 6, color: found.map((is) => (is ? COLOURS[0] : "#999")) };
  const annotations = names.slice(0, NAMED_DOTS).map((name, at) => (
    { text: literal(name), x: auc[at], y: evidence[at], ax: auc[at] > 0.5 ? -30 : 30, ay: 18 * at, arrowwidth: 1, arrowcolor: "#bbb",
      arrowhead: 0, xanchor: auc[at] > 0.5 ? "right" : "left" }));
  const axes = layout({ title: { text: quantity } }, { title: { text: "−log₁₀ p" } }, { annotations });
  Plotly.newPlot(plot, [{ x: auc, y: evidence, hovertext, marker, mode: "markers", hoverinfo: "text" }], axes, CONFIG);
}

function drawCharts(root) {
  for (const chart of root.querySelectorAll(".chart")) {
    const draw = { curves: drawCurves, volcano: drawVolcano }[chart.dataset.kind];
    draw(chart, chart.querySelector(".plot"), JSON.parse(chart.querySelector("script").textContent));
  }
}

drawCharts(document);
