// The spectrum, with a mark for each band that a model reads.

import { $ } from "./dom.js";
import { fetchJson } from "./link.js";

let plot;
let plotted; // the id of the result
let bands = [];

function markBands({ ctx, bbox }) {
  const height = bands.length > 60 ? 8 * devicePixelRatio : bbox.height; // many would hide the curve
  ctx.fillStyle = "#e06000";
  for (const nm of bands) {
    const x = plot.valToPos(nm, "x", true);
    if (x >= bbox.left && x <= bbox.left + bbox.width) {
      ctx.fillRect(x - devicePixelRatio, bbox.top + bbox.height - height, 2 * devicePixelRatio, height);
    }
  }
}

function draw(holder, spectrum) {
  if (plot) return plot.setData(spectrum);
  const size = () => ({ width: holder.clientWidth, height: 190 });
  const font = "700 14px Roboto, system-ui";
  const axis = { stroke: "#000", font, labelFont: font, labelSize: 18, grid: { stroke: "#bbb", width: 1 }, ticks: { show: false } };
  const options = {
    ...size(),
    padding: [10, 18, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false }, y: { range: (_, low, high) => [0, Math.min(1.3, Math.max(0.6, 1.05 * high))] } },
    axes: [
      { ...axis, label: "Wavelength (nm)", size: 24, values: (_, ticks) => ticks.map(String) },
      { ...axis, label: "Reflectance", size: 34 },
    ],
    series: [{}, { stroke: "#000", width: 3, points: { show: false } }],
    hooks: { drawAxes: [markBands] },
  };
  plot = new uPlot(options, spectrum, holder);
  new ResizeObserver(() => holder.clientWidth && plot.setSize(size())).observe(holder);
}

// Of that result, or of none. The last leaf's curve is hidden until the new one has come.
export async function showSpectrum(id, modelBands) {
  bands = modelBands;
  if (id === plotted) return;
  plotted = id;
  Object.assign($("plot"), { hidden: !id }).style.visibility = "hidden";
  const spectrum = id && (await fetchJson("spectrum", { id }).catch(() => null));
  if (id !== plotted) return;
  if (!spectrum) return void (plotted = undefined);
  $("plot").style.visibility = "";
  draw($("plot"), spectrum);
}
