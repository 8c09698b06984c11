"use strict";
const { parts, theme, charts, series } = JSON.parse(document.getElementById("figures").textContent);
const isTouch = matchMedia("(pointer: coarse)").matches;
const config = {
  responsive: true,
  displayModeBar: isTouch ? false : "hover",
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["zoomIn2d", "zoomOut2d", "autoScale2d", "toImage"]],
};

function unpackArray(text) {
  const { buffer } = Uint8Array.from(atob(text.slice(1)), (letter) => letter.charCodeAt(0));
  if (text[0] === "f") return new Float32Array(buffer);
  const values = new Float64Array(buffer);
  // As text, because Plotly would shift a number into the reader's time zone.
  return text[0] === "t" ? Array.from(values, (time) => new Date(time).toISOString().slice(0, -1)) : values;
}

function unpack([layout, ...traces]) {
  const data = traces.map(([style, arrays]) => {
    const trace = structuredClone(parts[style]);
    for (const [key, part] of Object.entries(arrays)) trace[key] = unpackArray(parts[part]);
    return trace;
  });
  // A chart that took drags would stop a finger from scrolling the page.
  const dragmode = isTouch ? false : "zoom";
  return { data, layout: { ...structuredClone(parts[layout]), template: theme, dragmode }, config };
}

// With a slider below it, Plotly scales a chart to all its data, however little of that is in view.
function rangeInView({ data, layout }) {
  const [first, last] = layout.xaxis.range.map((edge) => (edge.replace ? edge.replace(" ", "T") : edge));
  const shown = data.flatMap(({ x, y }) => [...y.filter((_, place) => x[place] >= first && x[place] <= last)]);
  const values = shown.filter(Number.isFinite).sort((a, b) => a - b);
  const margin = (values.at(-1) - values[0]) / 12;
  return margin ? [values[0] - margin, values.at(-1) + margin] : null;
}

async function draw(element, packed) {
  const figure = unpack(packed);
  element.style.height = `${figure.layout.height}px`;
  delete figure.layout.height;
  const { xaxis, yaxis } = figure.layout;
  if (xaxis?.rangeslider && xaxis.range) yaxis.range = rangeInView(figure);
  await Plotly.newPlot(element, figure);
  if (!xaxis?.rangeslider) return;
  element.on("plotly_relayout", (change) => {
    if (!("yaxis.range" in change)) Plotly.relayout(element, { "yaxis.range": rangeInView(element) });
  });
}

let chosen = 0;
const seriesFigures = [...document.querySelectorAll("[data-series-chart]")];

function showView(figure) {
  const view = series[chosen][figure.dataset.seriesChart][figure.querySelector(".view")?.value || 0];
  const chart = figure.querySelector(".chart");
  chart.hidden = !view;
  figure.querySelector("figcaption").textContent = view ? view[1] : "This series has no such forecast.";
  return view && draw(chart, view[2]);
}

function showSeries(figure) {
  const views = series[chosen][figure.dataset.seriesChart];
  figure.querySelector(".view")?.replaceChildren(...views.map(([label], index) => new Option(label, index)));
  return showView(figure);
}

const pickers = [...document.querySelectorAll("select.series")];
const alphabet = new Intl.Collator(undefined, { numeric: true });
const listing = series.map(({ name }, index) => [name, index]).sort(([a], [b]) => alphabet.compare(a, b));
for (const picker of pickers) {
  picker.replaceChildren(...listing.map(([name, index]) => new Option(name, index, false, index === chosen)));
  picker.addEventListener("change", () => {
    chosen = Number(picker.value);
    for (const other of pickers) other.value = chosen;
    seriesFigures.forEach(showSeries);
  });
}
for (const figure of seriesFigures) {
  figure.querySelector(".view")?.addEventListener("change", () => showView(figure));
}

function fitToPaper(isPrinting) {
  document.body.classList.toggle("printing", isPrinting);
  for (const details of document.querySelectorAll("details")) details.open = isPrinting;
  for (const chart of document.querySelectorAll(".js-plotly-plot:not([hidden])")) {
    Plotly.relayout(chart, { width: null, autosize: true });
  }
}
addEventListener("beforeprint", () => fitToPaper(true));
addEventListener("afterprint", () => fitToPaper(false));

// The page can be read and scrolled between one chart and the next.
const pause = () => new Promise((resume) => setTimeout(resume));

(async () => {
  for (const figure of seriesFigures) {
    await showSeries(figure);
    await pause();
  }
  for (const [name, packed] of Object.entries(charts)) {
    await pause();
    await draw(document.getElementById(`chart-${name}`), packed);
  }
  document.body.dataset.drawn = "true";
})();
