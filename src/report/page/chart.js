// The heap over time, with a band for each of its largest sites.

const CHART_UNITS = 1000; // its width and height, which the style stretches
const MOST_TICKS = 4;
const PROCESSES = profile.timeline ?? [];
const chart = $("chart");

function shape(tag, attributes) {
  const made = document.createElementNS(chart.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// The heap stays as it is until the next moment. The last gets some width too.
const spanOf = (process) => Math.max(process.times_ms.at(-1), 1) * 1.01;
const xOf = (process, at) => (CHART_UNITS * process.times_ms[at] / spanOf(process)).toFixed(1);
const yOf = (process, bytes) => (CHART_UNITS * (1 - bytes / Math.max(process.peak_bytes, 1))).toFixed(1);

function area(process, amounts, className) {
  const steps = amounts.map((bytes, at) => `H${xOf(process, at)}V${yOf(process, bytes)}`).join("");
  return shape("path", { class: className, d: `M0 ${CHART_UNITS}${steps}H${CHART_UNITS}V${CHART_UNITS}z` });
}

// Round numbers, from 0.
function ticksUpTo(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / MOST_TICKS, 1)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => most / each <= MOST_TICKS);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, at) => at * step);
}

function drawScale(process) {
  const ticks = ticksUpTo(process.peak_bytes);
  $("scale").replaceChildren(...ticks.map((bytes) => {
    const label = element("span", "", size(bytes));
    label.style.top = `${100 * yOf(process, bytes) / CHART_UNITS}%`;
    return label;
  }));
  return shape("path", { id: "grid", d: ticks.map((bytes) => `M0 ${yOf(process, bytes)}H${CHART_UNITS}`).join("") });
}

// A moment lists only its largest stacks, and the others may be any site's.
const atMost = (least, most) => `${size(least) === size(most) ? "" : "\u2264\u00a0"}${size(most)}`;
const between = (least, most) =>
  (least === 0 || size(least) === size(most) ? atMost(least, most) : `\u2265\u00a0${size(least)}`);

const rowOfBand = (band) => SITES.find(({ key, file }) =>
  key === `${band.guid} ${band.line_offset} ${band.column}` && file === band.file);

function bandKey(band, number) {
  const site = rowOfBand(band);
  const button = element("button", "", site?.shownName ?? band.function);
  button.title = "Find in the graph";
  button.onclick = () => (site ? visit(site.term) : go({ search: band.function, site: -1 }));
  const place = site?.location ?? (band.file ?? "").split("/").pop() + (band.line ? `:${band.line}` : "");
  return element("li", "", element("i", `band${number}`), element("b", ""), button, element("span", "note", place));
}

function describeMoment(process, at) {
  const time = process.times_ms[at], unlisted = process.unlisted_bytes[at];
  const rest = Math.max(process.sites.reduce((left, band) => left - band.bytes[at], process.bytes[at]), 0);
  const texts = [...process.sites.map(({ bytes }) => between(bytes[at], bytes[at] + unlisted)),
                 atMost(process.sites.length ? Math.max(rest - unlisted, 0) : rest, rest)];
  $("bands").querySelectorAll("b").forEach((cell, number) => (cell.textContent = texts[number]));
  $("cursor").setAttribute("d", `M${xOf(process, at)} 0V${CHART_UNITS}`);
  $("moment").textContent = `${size(process.bytes[at])} after ${duration(time)}` +
    (time === process.peak_ms ? ": the peak" : "");
  chart.setAttribute("aria-valuenow", at);
  chart.setAttribute("aria-valuetext", $("moment").textContent);
}

// A mouse looks at a moment in passing. A tap, a click or a key stays there.
function listenToChart(process) {
  const last = process.times_ms.length - 1, peak = process.times_ms.indexOf(process.peak_ms);
  let held;
  const hold = (at) => describeMoment(process, held = Math.min(Math.max(at, 0), last));
  const momentAt = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    const time = spanOf(process) * (clientX - left) / width;
    return Math.max(process.times_ms.findLastIndex((each) => each <= time), 0);
  };
  chart.onpointerdown = (event) => hold(momentAt(event));
  chart.onpointermove = (event) => (event.buttons ? hold(momentAt(event)) : describeMoment(process, momentAt(event)));
  chart.onpointerleave = () => hold(held);
  chart.onkeydown = (event) => {
    const to = { ArrowLeft: held - 1, ArrowRight: held + 1, Home: 0, End: last, Enter: peak }[event.key];
    if (to === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    hold(to);
  };
  chart.setAttribute("aria-valuemax", last);
  hold(peak);
}

function drawChart(number) {
  const process = PROCESSES[number] ?? PROCESSES[0];
  let below = process.bytes.map(() => 0);
  const bands = process.sites.map((band, at) => {
    below = below.map((bytes, moment) => bytes + band.bytes[moment]);
    return area(process, below, `band${at}`);
  });
  chart.replaceChildren(area(process, process.bytes, "rest"), ...bands.reverse(), drawScale(process),
                        shape("path", { id: "cursor" }));
  $("bands").replaceChildren(...process.sites.map(bandKey),
                             element("li", "", element("i", "rest"), element("b", ""), "elsewhere, or not listed"));
  $("bounds").hidden = !process.unlisted_bytes.some(Boolean);
  $("process").value = PROCESSES.indexOf(process);
  $("chart-end").textContent = duration(process.times_ms.at(-1));
  listenToChart(process);
}

$("time").hidden = PROCESSES.length === 0;
$("process").hidden = PROCESSES.length === 1;
$("process").onchange = () => go({ process: Number($("process").value) });
$("process").append(...PROCESSES.map(
  ({ peak_bytes }, number) => new Option(`Process ${number + 1}: ${size(peak_bytes)}`, number)));
