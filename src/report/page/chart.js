// The heap over time, with a band for each of its largest sites.

const CHART_UNITS = 1000; // its width and height, which the style stretches
const chart = $("chart");

function shape(tag, attributes) {
  const made = document.createElementNS(chart.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// The heap stays as it is until the next moment. The last gets some width too.
const spanOf = (process) => Math.max(process.times_ms.at(-1), 1) * 1.01;

function area(process, amounts, className) {
  const x = (time) => (CHART_UNITS * time / spanOf(process)).toFixed(1);
  const y = (bytes) => (CHART_UNITS * (1 - bytes / Math.max(process.peak_bytes, 1))).toFixed(1);
  const steps = amounts.map((bytes, at) => `H${x(process.times_ms[at])}V${y(bytes)}`).join("");
  return shape("path", { class: className, d: `M0 ${CHART_UNITS}${steps}H${CHART_UNITS}V${CHART_UNITS}z` });
}

function bandKey(site, band, bytes) {
  const place = (site.file ?? "").split("/").pop() + (site.line ? `:${site.line}:${site.column}` : "");
  const button = element("button", "", site.function);
  button.title = "Find in the graph";
  button.onclick = () => go({ search: site.function });
  return element("li", "", element("i", `band${band}`), element("b", "", size(bytes)), button,
                 element("span", "note", place));
}

function describeMoment(process, at) {
  const time = process.times_ms[at];
  const rest = process.sites.reduce((left, site) => left - site.bytes[at], process.bytes[at]);
  const x = CHART_UNITS * time / spanOf(process);
  $("cursor").setAttribute("d", `M${x} 0V${CHART_UNITS}`);
  $("moment").textContent = `${size(process.bytes[at])} after ${duration(time)}` +
    (time === process.peak_ms ? ": the peak" : "");
  $("bands").replaceChildren(
    ...process.sites.map((site, band) => bandKey(site, band, site.bytes[at])),
    element("li", "", element("i", "rest"), element("b", "", size(rest)), "in smaller stacks"));
}

function drawChart(number) {
  const process = profile.timeline[number] ?? profile.timeline[0];
  const peak = process.times_ms.indexOf(process.peak_ms);
  let below = process.bytes.map(() => 0);
  const bands = process.sites.map((site, band) => {
    below = below.map((bytes, at) => bytes + site.bytes[at]);
    return area(process, below, `band${band}`);
  });
  chart.replaceChildren(area(process, process.bytes, "rest"), ...bands.reverse(),
                        shape("path", { id: "cursor" }));
  chart.onpointermove = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    const time = spanOf(process) * (clientX - left) / width;
    describeMoment(process, Math.max(process.times_ms.findLastIndex((each) => each <= time), 0));
  };
  chart.onpointerleave = () => describeMoment(process, peak);
  $("process").value = profile.timeline.indexOf(process);
  $("chart-end").textContent = duration(process.times_ms.at(-1));
  describeMoment(process, peak);
}

$("time").hidden = profile.timeline.length === 0;
$("process").hidden = profile.timeline.length === 1;
$("process").onchange = () => go({ process: Number($("process").value) });
$("process").append(...profile.timeline.map(
  ({ peak_bytes }, number) => new Option(`Process ${number + 1}: ${size(peak_bytes)}`, number)));
