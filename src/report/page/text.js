// Elements and numbers. Names reach the document only as text, never as markup.
"use strict";

const $ = (id) => document.getElementById(id);

function element(tag, className, ...content) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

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
const plural = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (part, whole) => (whole ? (100 * part) / whole : 0).toFixed(1) + "%";

// For each kind of profile, a function that gives all that is particular to it: see heap.js.
const KINDS = {};
