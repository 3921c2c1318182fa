"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const COLORS = ["#2f7ed8", "#e0731d", "#2e9e6b", "#a55fc4", "#d1495b", "#8a8a2b"];
const MAX_ROLE_CHARTS = 40;
const columns = [...data.configs, ...(data.recorded ? [{ name: "recorded", ...data.recorded }] : [])];

/** @type {(parent: Element, tag: string, text?: string) => HTMLElement} */
function appendElement(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

/** @type {(seconds: number) => string} */
function formatDuration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(0)} s`;
  if (seconds < 7200) return `${(seconds / 60).toFixed(0)} min`;
  return seconds < 172800 ? `${(seconds / 3600).toFixed(1)} h` : `${(seconds / 86400).toFixed(1)} d`;
}

/** @type {(fraction: number) => string} */
const formatPercent = (fraction) => `${(100 * fraction).toFixed(1)}%`;

/** @type {(parentId: string, title: string) => HTMLElement} */
function appendSection(parentId, title) {
  const section = appendElement(document.getElementById(parentId), "section");
  appendElement(section, "h2", title);
  return section;
}

/** @type {(parentId: string, title: string, header: string[], rows: string[][]) => void} */
function appendTable(parentId, title, header, rows) {
  const table = appendElement(appendSection(parentId, title), "table");
  [header, ...rows].forEach((cells, index) => {
    const row = appendElement(table, "tr");
    for (const cell of cells) appendElement(row, index === 0 ? "th" : "td", cell);
  });
}

/** @type {(title: string, type: string, chartData: object, xAxis: object) => void} */
function appendChart(title, type, chartData, xAxis) {
  const canvas = appendElement(appendElement(appendSection("charts", title), "div"), "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", title);
  const options = { animation: false, maintainAspectRatio: false, scales: { x: xAxis, y: { beginAtZero: true } } };
  new Chart(canvas, { type, data: chartData, options });
}

/** @type {(config: object, label: string, getValue: (sample: object, index: number) => number) => object} */
function makeSeries(config, label, getValue) {
  const color = COLORS[data.configs.indexOf(config) % COLORS.length];
  const points = config.samples.map((sample, index) => ({ x: sample.seconds / 86400, y: getValue(sample, index) }));
  return { label, data: points, borderColor: color, backgroundColor: color, borderWidth: 1.3, pointRadius: 0 };
}

/** @type {(title: string, datasets: object[]) => void} */
function appendTimeChart(title, datasets) {
  appendChart(title, "line", { datasets }, { type: "linear", bounds: "data", title: { display: true, text: "days" } });
}

function appendOverview() {
  const header = ["", "Slowdown", "Mean wait", "Median", "p99", "Longest", "Utilization", "Fragmentation", "Evictions", "Never started"];
  const rows = columns.map(({ name, overall, ...totals }) => [
    name,
    overall.mean_bounded_slowdown.toFixed(2),
    ...["mean", "median", "p99", "max"].map((statistic) => formatDuration(overall[`${statistic}_wait_seconds`])),
    ...(totals.samples
      ? [formatPercent(totals.utilization), formatPercent(totals.fragmentation), totals.evictions, totals.never_started]
      : []),
  ]);
  appendTable("overview", "All jobs", header, rows);
}

function appendCharts() {
  const appendSampleChart = (title, getValue) =>
    appendTimeChart(title, data.configs.map((config) => makeSeries(config, config.name, getValue)));
  appendSampleChart(`Utilization of ${data.configs[0].resource} (%)`, (sample) => 100 * sample.utilization);
  appendSampleChart("Waiting jobs", (sample) => sample.waiting);

  const bounds = data.wait_histogram_seconds;
  const labels = [...bounds.map((bound) => (bound === 0 ? "none" : `≤ ${formatDuration(bound)}`)), "longer"];
  const datasets = columns.map((column, index) => ({
    label: column.name,
    data: column.wait_histogram,
    backgroundColor: column.samples ? COLORS[index % COLORS.length] : "#999",
  }));
  appendChart("Jobs by wait", "bar", { labels, datasets }, {});

  const seriesByRole = new Map();
  for (const config of data.configs) {
    for (const { role, resource, guarantee, allocated } of config.guarantees) {
      const title = `${role}: ${resource} against its guarantee`;
      seriesByRole.set(title, [
        ...(seriesByRole.get(title) ?? []),
        makeSeries(config, config.name, (_, index) => allocated[index]),
        { ...makeSeries(config, `${config.name} guarantee`, () => guarantee), borderDash: [6, 4], backgroundColor: "#0000" },
      ]);
    }
  }
  for (const [title, series] of [...seriesByRole].slice(0, MAX_ROLE_CHARTS)) appendTimeChart(title, series);
}

/** @type {(title: string, key: string) => void} */
function appendBreakdown(title, key) {
  const tables = columns.map((column) => new Map(column[key].map((group) => [group.name, group])));
  const names = new Set(tables.flatMap((table) => [...table.keys()]));
  const formatCell = (group) =>
    group ? `${formatDuration(group.mean_wait_seconds)} / ${formatDuration(group.p99_wait_seconds)}` : "";
  const rows = [...names].map((name) => [name, ...tables.map((table) => formatCell(table.get(name)))]);
  appendTable("details", title, ["", ...columns.map((column) => column.name)], rows);
}

Chart.defaults.color = getComputedStyle(document.body).color;
Chart.defaults.borderColor = "#8883";
const skipped = Object.entries(data.skipped).map(([reason, count]) => ` Skipped ${count}: ${reason}.`);
document.getElementById("summary").textContent = `${data.jobs} jobs.${skipped.join("")}`;
appendOverview();
appendCharts();
appendBreakdown("Mean / p99 wait by job size", "by_size");
appendBreakdown("Mean / p99 wait by role", "by_role");
