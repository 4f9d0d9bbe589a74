// The profile that page.c wrote. Names reach the document only as text, never as markup.
"use strict";

const $ = (id) => document.getElementById(id);
const profile = JSON.parse($("profile").textContent);
const { before } = profile; // of a comparison
profile.timeline ??= [];

function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

// Numbers

// Each unit is its suffix, and how many of it make the next.
const inUnits = (...units) => (amount) => {
  let at = 0;
  for (; amount >= units[at][1] - 0.5; at++) amount /= units[at][1];
  return Number(amount.toPrecision(3)) + units[at][0];
};
const thousands = (...suffixes) => suffixes.map((suffix) => [suffix, 1000]);
const size = inUnits(...thousands(" B", " kB", " MB", " GB", " TB", " PB"), [" EB"]);
const count = inUnits(...thousands("", " k", " M", " G"), [" T"]);
const duration = inUnits([" ms", 1000], [" s", 3600], [" h", 24], [" d"]);
const grouped = (number) => number.toLocaleString("en");
const percent = (part, whole) => (whole ? (100 * part) / whole : 0).toFixed(1) + "%";

// Those that the profile has, in the order of every list of amounts.
const MEASURES = [
  { key: "bytes", heading: "Bytes", text: size },
  { key: "count", heading: "Allocations", text: count },
  { key: "lifetime_ms", heading: "Lifetime", text: duration },
  { key: "accesses", heading: "Accesses", text: count },
  { key: "cold_bytes", heading: "Cold bytes", text: size },
  { key: "peak_bytes", heading: "Peak", text: size },
  { key: "leaked_bytes", heading: "Leaked", text: size },
  { key: "temporary_count", heading: "Temporary", text: count },
].filter(({ key }) => profile.totals[key] !== null)
  .map((each, at) => ({ ...each, at, total: totalOf(profile, each.key) + totalOf(before, each.key) }));
let measure;

// In a comparison, an amount is that of both profiles together, per run of each. A list of amounts
// is followed by the part of each that is from before.

function totalOf(side, key) {
  return side ? side.totals[key] / (side.divided_by ?? 1) : 0;
}

const AMOUNTS = MEASURES.length * (before ? 2 : 1);
const beforeIn = (amounts) => amounts[MEASURES.length + measure.at];

function divideByRuns(amounts) {
  for (let at = 0; at < MEASURES.length; at++) {
    const old = amounts[MEASURES.length + at];
    amounts[MEASURES.length + at] = old / before.divided_by;
    amounts[at] = old / before.divided_by + (amounts[at] - old) / profile.divided_by;
  }
}

if (before) {
  profile.groups.forEach(divideByRuns);
  for (const { amounts, through } of profile.sites) [amounts, through].forEach(divideByRuns);
}

// What is left of a rounding error is no growth.
const growthOf = (both, old) => (Math.abs(both - 2 * old) > both * 1e-14 ? both - 2 * old : 0);
const signed = (amount, text = measure.text) => (amount < 0 ? "\u2212" : "+") + text(Math.abs(amount));
const changeText = (both, old, text = measure.text) =>
  `${signed(growthOf(both, old), text)} (${text(old)} \u2192 ${text(Math.max(both - old, 0))})`;

// Classes: a bit for each hdx_hotness.

const [NOT_COLD, COLD, HOT] = [2, 4, 8];
const CLASS_LABELS = { cold: "cold", mixed: "mixed", notcold: "not cold", hot: "hot" };
const hasClasses = !before && profile.totals.class !== null;

function classOf(bits) {
  if (bits === COLD) return "cold";
  if (bits === HOT) return "hot";
  if (bits & COLD) return "mixed";
  return bits & (NOT_COLD | HOT) ? "notcold" : "unknown";
}

const chip = (tag, name) => element(tag, `chip ${name}`, CLASS_LABELS[name]);

function locationOf([, file, line]) {
  return (profile.files[file] ?? "").split("/").pop() + (line ? `:${line}` : "");
}
