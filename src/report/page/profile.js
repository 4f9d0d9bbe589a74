// The profile that page.c wrote. Names reach the document only as text, never as markup.
"use strict";

const $ = (id) => document.getElementById(id);
const profile = JSON.parse($("profile").textContent);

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
  .map((each, at) => ({ ...each, at, total: profile.totals[each.key] }));
let measure;

// Classes: a bit for each hdx_hotness.

const [NOT_COLD, COLD, HOT] = [2, 4, 8];
const CLASS_LABELS = { cold: "cold", mixed: "mixed", notcold: "not cold", hot: "hot" };
const hasClasses = profile.totals.class !== null;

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
