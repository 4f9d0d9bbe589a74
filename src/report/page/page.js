// Draws the profile that page.c wrote. Names reach the document only as text, never as markup.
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

const MEASURES = [
  { key: "bytes", heading: "Bytes", text: size },
  { key: "count", heading: "Allocations", text: count },
  { key: "lifetime_ms", heading: "Lifetime", text: duration },
  { key: "accesses", heading: "Accesses", text: count },
  { key: "cold_bytes", heading: "Cold bytes", text: size },
].filter(({ key }) => profile.totals[key] !== null);
const measure = MEASURES.find(({ key }) => key === profile.by);
const total = profile.totals[measure.key];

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

// The call tree

function newBox(parent, place) {
  const depth = parent ? parent.depth + 1 : 0;
  return { parent, place, depth, children: new Map(), amount: 0, bytes: 0, cold: 0, classes: 0 };
}

// Without library frames, their callees hang on the nearest caller that is shown. A stack that
// begins in the library keeps its first frame.
function buildTree(withLibrary) {
  const root = newBox(null, { name: "all", location: null });
  Object.assign(root, { amount: total, bytes: profile.totals.bytes, cold: profile.totals.cold_bytes });
  const homes = [root];
  for (const [parent, index, amount, bytes, cold, classes] of profile.boxes) {
    const place = profile.functions[index];
    let box = homes[parent];
    if (withLibrary || !place.library || parent === 0) {
      if (!box.children.has(place.name)) box.children.set(place.name, newBox(box, place));
      box = box.children.get(place.name);
      box.amount += amount;
      box.bytes += bytes;
      box.cold += cold;
      box.classes |= classes;
    }
    homes.push(box);
  }
  for (const box of new Set(homes)) {
    box.children = [...box.children.values()].sort((a, b) => b.amount - a.amount);
  }
  return root;
}

// The graph

const LEAST_BOX_PIXELS = 2;
const LEAST_LABEL_PIXELS = 28;
const graph = $("graph");
const boxOfElement = new WeakMap();
const elementOfBox = new Map();
let root, zoomed, current;
let isMatch = () => false;

function factsOf(box) {
  const facts = [`${measure.text(box.amount)} (${percent(box.amount, total)})`];
  if (hasClasses) facts.push(`${percent(box.cold, box.bytes)} cold`);
  if (box.place.location) facts.push(box.place.location);
  return facts.join(" \u00b7 ");
}

function describe(box) {
  $("details-name").textContent = box.place.name;
  $("details-facts").textContent = factsOf(box);
}

// Where a name does not fit, its last parts say the most.
function labelOf(name, pixels) {
  if (pixels < LEAST_LABEL_PIXELS) return "";
  const parts = name.split("::");
  while (parts.length > 1 && parts.join("::").length * 6.5 > pixels) parts.shift();
  return parts.join("::");
}

function tintOf(name) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) % 1009;
  return (hash % 8) * 0.05;
}

function drawBox(box, left, width, graphPixels) {
  const name = box === root ? profile.totals.class ?? "unknown" : classOf(box.classes);
  const drawn = element("div", `box ${name}`, labelOf(box.place.name, width * graphPixels));
  drawn.classList.toggle("ancestor", box.depth < zoomed.depth);
  drawn.classList.toggle("match", box !== root && isMatch(box.place));
  drawn.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; --depth: ${box.depth};
    --share: ${percent(box.cold, box.bytes)}; --tint: ${tintOf(box.place.name)}`;
  drawn.id = `box-${elementOfBox.size}`;
  drawn.setAttribute("role", "treeitem");
  drawn.setAttribute("aria-level", box.depth + 1);
  drawn.setAttribute("aria-label", `${box.place.name}, ${factsOf(box)}`);
  boxOfElement.set(drawn, box);
  elementOfBox.set(box, drawn);
}

function draw() {
  const pixels = graph.clientWidth;
  const drawTree = (box, left, width) => {
    drawBox(box, left, width, pixels);
    for (const child of box.children) {
      const share = Math.min(child.amount / zoomed.amount, width);
      if (share * pixels < LEAST_BOX_PIXELS) break;
      drawTree(child, left, share);
      left += share;
    }
  };
  elementOfBox.clear();
  for (let box = zoomed.parent; box; box = box.parent) drawBox(box, 0, 1, pixels);
  drawTree(zoomed, 0, 1);
  const boxes = document.createDocumentFragment();
  for (const drawn of elementOfBox.values()) boxes.append(drawn);
  graph.replaceChildren(boxes);
  $("reset").disabled = zoomed === root;
  select(elementOfBox.has(current) ? current : zoomed);
}

function select(box) {
  elementOfBox.get(current)?.classList.remove("current");
  current = box;
  elementOfBox.get(box).classList.add("current");
  graph.setAttribute("aria-activedescendant", elementOfBox.get(box).id);
  describe(box);
}

const reveal = () => elementOfBox.get(current).scrollIntoView({ block: "nearest" });

function zoom(box) {
  zoomed = current = box;
  draw();
}

// A box that is too narrow to be drawn is reached by zooming to it.
function moveTo(box) {
  if (box) (elementOfBox.has(box) ? select : zoom)(box);
}

const sibling = (step) => current.parent?.children[current.parent.children.indexOf(current) + step];
const drawnChild = () => current.children.find((child) => elementOfBox.has(child));

const GRAPH_KEYS = new Map([
  ["ArrowUp", () => moveTo(current.parent)],
  ["ArrowDown", () => moveTo(drawnChild() ?? current.children[0])],
  ["ArrowLeft", () => moveTo(sibling(-1))],
  ["ArrowRight", () => moveTo(sibling(1))],
  ["Enter", () => zoom(current)],
  [" ", () => zoom(current)],
  ["Escape", () => zoom(root)],
]);

// Searching

// A stack counts once, however many of its frames match.
function matchedAmount(box) {
  if (box !== root && isMatch(box.place)) return box.amount;
  return box.children.reduce((sum, child) => sum + matchedAmount(child), 0);
}

function search() {
  const text = $("search").value.toLowerCase();
  isMatch = ({ name, location }) =>
    text !== "" && [name, location ?? ""].some((each) => each.toLowerCase().includes(text));
  const amount = matchedAmount(root);
  $("matches").value = text ? `${measure.text(amount)} (${percent(amount, total)}) matched` : "";
  draw();
  fillTable();
}

function plant() {
  root = zoomed = current = buildTree($("library").checked);
  search();
}

// The table

function nameButton(site) {
  const button = element("button", "", site.name);
  button.title = "Find in the graph";
  button.onclick = () => {
    $("search").value = site.name;
    search();
    $("search").focus();
  };
  return button;
}

const COLUMNS = [
  { key: "name", heading: "Function", cell: nameButton },
  { key: "location", heading: "Location", cell: (site) => site.location ?? "" },
  hasClasses && {
    key: "class",
    heading: "Class",
    cell: (site) => (site.class ? chip("span", site.class) : ""),
  },
  { key: measure.key, heading: "Share", isNumber: true,
    cell: (site) => percent(site[measure.key], total) },
  ...MEASURES.map(({ key, heading, text }) => (
    { key, heading, isNumber: true, cell: (site) => text(site[key]) })),
].filter(Boolean);
const order = { column: COLUMNS.find(({ heading }) => heading === measure.heading), sign: -1 };
const styleOf = (column) => (column.isNumber ? "number" : column.key === "location" ? "location" : "");

function compareSites(a, b) {
  const [left, right] = [a, b].map((site) => site[order.column.key] ?? "");
  return order.sign * (order.column.isNumber ? left - right : left.localeCompare(right));
}

function fillTable() {
  const sites = profile.sites.filter((site) => !$("search").value || isMatch(site));
  const rowOf = (site) =>
    element("tr", "", ...COLUMNS.map((column) => element("td", styleOf(column), column.cell(site))));
  $("sites").tBodies[0].replaceChildren(...sites.sort(compareSites).map(rowOf));
  for (const column of COLUMNS) {
    const direction = order.sign < 0 ? "descending" : "ascending";
    column.header.setAttribute("aria-sort", column === order.column ? direction : "none");
  }
  $("sites-note").textContent = `${grouped(sites.length)} of ${grouped(profile.site_count)}, by the ` +
    (profile.innermost ? "innermost frame" : "first frame outside the library");
}

function addHeader(column) {
  const button = element("button", "", column.heading);
  button.onclick = () => {
    const first = column.isNumber ? -1 : 1;
    order.sign = order.column === column ? -order.sign : first;
    order.column = column;
    fillTable();
  };
  column.header = element("th", styleOf(column), button);
  $("sites").tHead.rows[0].append(column.header);
}

// What the page says of the profile

function showTotals() {
  const totals = [
    ...MEASURES.map(({ key, heading, text }) => [heading, text(profile.totals[key])]),
    ["Contexts", grouped(profile.totals.contexts)],
    ["Runs", profile.traits.runs_guessed ? "unknown" : grouped(profile.runs)],
  ];
  for (const [term, value] of totals) {
    $("totals").append(element("div", "", element("dt", "", term), element("dd", "", value)));
  }
}

function showCaveats() {
  const { traits, totals, filtered } = profile;
  const caveats = [
    traits.pruned && "This profile was pruned: it lacks the contexts that change no hint.",
    traits.sampled && "The figures are estimates from a sample.",
    traits.no_accesses && "It was recorded without access counts, so it has no classes.",
    filtered && "Only the stacks that passed the filters are counted.",
    hasClasses && totals.cold_bytes === 0 &&
      "Nothing is cold at these thresholds: \u201cheapdex info\u201d tells which would find more.",
  ];
  $("caveats").append(...caveats.filter(Boolean).map((text) => element("li", "", text)));
}

function showLegend() {
  const { cold_lifetime, cold_density, hot_hints } = profile.thresholds;
  const rule = `Cold: lifetime \u2265 ${cold_lifetime} s, access density < ${cold_density}`;
  const names = Object.keys(CLASS_LABELS).filter((name) => hot_hints || name !== "hot");
  $("legend").append(element("li", "note", rule), ...names.map((name) => chip("li", name)));
}

function showMerged() {
  const { least, depth, stacks, amount } = profile.merged;
  $("merged").textContent = stacks === 0 ? "Nothing was merged away." :
    `Frames below ${measure.text(least)} or deeper than ${depth} were merged into their callers: ` +
    `${grouped(stacks)} of ${grouped(profile.stacks)} stacks (${percent(amount, total)}) end ` +
    "early. The totals and the table count them in full.";
}

function listen() {
  const onBox = (act) => (event) => boxOfElement.has(event.target) && act(boxOfElement.get(event.target));
  graph.onclick = onBox(zoom);
  graph.onmouseover = onBox(describe);
  graph.onmouseleave = () => describe(current);
  graph.onkeydown = (event) => {
    if (!GRAPH_KEYS.has(event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    GRAPH_KEYS.get(event.key)();
    reveal();
  };
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === $("search")) return;
    event.preventDefault();
    $("search").focus();
  };
  $("search").oninput = search;
  $("library").onchange = plant;
  $("reset").onclick = () => {
    zoom(root);
    graph.focus();
    reveal();
  };
  window.onresize = draw;
}

if (profile.title) document.title = $("title").textContent = profile.title;
$("library").checked = profile.innermost;
showTotals();
showCaveats();
if (hasClasses) showLegend();
showMerged();
COLUMNS.forEach(addHeader);
listen();
plant();
