"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000", "#993"];

// Every plot spans 0 to 1 in both directions, with a margin above and below.
for (const plot of document.querySelectorAll(".plot")) {
  plot.setAttribute("viewBox", "0 -0.05 1 1.1");
  plot.setAttribute("preserveAspectRatio", "none");
}

function add(plot, kind, points, paint) {
  const shape = document.createElementNS(plot.namespaceURI, kind);
  shape.setAttribute("points", points.map(([x, y]) => `${x},${1 - y}`).join(" "));
  shape.setAttribute(kind === "polygon" ? "fill" : "stroke", paint);
  return plot.appendChild(shape);
}

function curves(packed, frame) {
  const [, rows, length] = packed.shape;
  packed.levels ??= atob(packed.bytes);
  return Array.from({ length: rows }, (_, row) =>
    Array.from({ length }, (_, n) => [
      n / (length - 1),
      packed.levels.charCodeAt((frame * rows + row) * length + n) / 255,
    ]),
  );
}

const timeline = byId("timeline");
const [upper, lower] = curves(data.outline, 0);
add(timeline, "polygon", [...upper, ...lower.reverse()], "#c4c9d1");

if (data.times) {
  const places = data.times.map((time) => time / data.duration);
  const step = Math.min(...places.slice(1).map((place, k) => place - places[k]));
  let stretch = [];
  places.forEach((place, k) => {
    stretch.push([place, data.scores[k]]);
    if (!(places[k + 1] - place < 2.5 * step)) {
      add(timeline, "polyline", stretch, COLOURS[1]);
      stretch = [];
    }
  });

  let cursor;
  const show = (frame) => {
    byId("frame").value = frame;
    cursor?.remove();
    cursor = add(timeline, "polyline", [[places[frame], -1], [places[frame], 2]], "#000");
    for (const name of ["streams", "streamAttention", "pooled", "timeAttention"]) {
      const packed = data[name];
      byId(name).replaceChildren();
      curves(packed, frame).forEach((points, row) => add(byId(name), "polyline", points, COLOURS[row]));
      const range = byId(`${name}-range`);
      if (range) range.textContent = `${packed.low[frame].toFixed(2)} to ${packed.high[frame].toFixed(2)}`;
    }
    const score = data.scores[frame];
    byId("chosen").textContent = `Frame ${frame + 1} of ${places.length}, at ${data.times[frame].toFixed(3)} s.`;
    byId("decision").textContent = data.shown[frame];
    Object.assign(byId("bar").style, {
      marginLeft: `${100 * Math.min(score, 0.5)}%`,
      width: `${100 * Math.abs(score - 0.5)}%`,
      background: COLOURS[+(score >= 0.5)],
    });
  };

  byId("frame").addEventListener("input", (event) => show(+event.target.value));
  timeline.addEventListener("click", (event) => {
    const box = timeline.getBoundingClientRect();
    const distances = places.map((place) => Math.abs(place - (event.clientX - box.left) / box.width));
    show(distances.indexOf(Math.min(...distances)));
  });
  show(data.first);
}
