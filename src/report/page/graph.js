// Draws the flame graph, and moves in it.

const LEAST_BOX_PIXELS = 2;
const LEAST_LABEL_PIXELS = 28;
const PIXELS_OF_A_LETTER = 6.5;
const NEAREST_CALLERS = 2; // drawn above a zoomed box, besides the root
const graph = $("graph");
const boxOfElement = new WeakMap();
const elementOfBox = new Map();
let zoomed, current;

function factsOf(box) {
  const facts = [before ? changeText(box.amount, box.cold)
    : `${measure.text(box.amount)} (${percent(box.amount, measure.total)})`];
  if (hasClasses) facts.push(`${percent(box.cold, box.amount)} cold`);
  if (locationOf(box.place)) facts.push(locationOf(box.place));
  return facts.join(" \u00b7 ");
}

function describe(box) {
  $("details-name").textContent = box.name;
  $("details-facts").textContent = factsOf(box);
}

function withoutArguments(name) {
  let depth = 0;
  const piece = /operator(?:\(\)|<=>|[<>]{1,2}=?|->\*?)|\(anonymous namespace\)|[^]/g;
  return name.replace(piece, (text, at) => {
    const wasOutside = depth === 0;
    if (text === "(" || (text === "<" && at > 0)) depth++;
    if (text === ")" || text === ">") depth = Math.max(depth - 1, 0);
    return wasOutside || depth === 0 ? text : "";
  });
}

// Where a name does not fit, its arguments go first. Of the rest, the last parts say the most.
function labelOf(name, pixels) {
  const fits = (text) => text.length * PIXELS_OF_A_LETTER <= pixels;
  if (pixels < LEAST_LABEL_PIXELS) return "";
  const parts = (fits(name) ? name : withoutArguments(name)).split("::");
  while (parts.length > 1 && !fits(parts.join("::"))) parts.shift();
  return parts.join("::");
}

function tintOf(name) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) % 1009;
  return (hash % 8) * 0.05;
}

function colourOf(box) {
  if (before) return ["shrank", "same", "grew"][Math.sign(growthOf(box.amount, box.cold)) + 1];
  return box.amount > 0 && box.cold === box.amount ? "cold" : classOf(box.classes);
}

// How much of its colour a box gets: all if it appeared or vanished, and some for any change.
const strengthOf = (box) =>
  15 + 85 * Math.abs(growthOf(box.amount, box.cold)) / Math.max(box.cold, box.amount - box.cold, 1e-9);

function drawBox(box, row, left, width, graphPixels) {
  const name = colourOf(box);
  const drawn = element("div", `box ${name}`, labelOf(box.name, width * graphPixels));
  drawn.classList.toggle("match", box.match);
  drawn.classList.toggle("hides", box.hides);
  drawn.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; --depth: ${row};
    --share: ${before ? `${strengthOf(box)}%` : percent(box.cold, box.amount)};
    --tint: ${before ? 0 : tintOf(box.name)}`;
  drawn.id = `box-${elementOfBox.size}`;
  drawn.setAttribute("role", "treeitem");
  drawn.setAttribute("aria-level", box.depth + 1);
  drawn.setAttribute("aria-label", `${box.name}, ${factsOf(box)}`);
  boxOfElement.set(drawn, box);
  elementOfBox.set(box, drawn);
  return drawn;
}

// Gives the rows that they take.
function drawCallers(pixels) {
  const callers = [];
  for (let box = zoomed.parent; box; box = box.parent) callers.unshift(box);
  const skipped = callers.splice(1, Math.max(callers.length - 1 - NEAREST_CALLERS, 0)).length;
  callers.forEach((box, row) => drawBox(box, row, 0, 1, pixels).classList.add("ancestor"));
  if (skipped) elementOfBox.get(callers[0]).append(` \u203a ${skipped} more \u2026`);
  return callers.length;
}

function draw() {
  const pixels = graph.clientWidth;
  const drawTree = (box, row, left, width) => {
    const drawn = drawBox(box, row, left, width, pixels);
    for (const child of box.children) {
      const share = Math.min(child.amount / zoomed.amount, width);
      if (share * pixels >= LEAST_BOX_PIXELS) drawTree(child, row + 1, left, share);
      else if (child.leadsToMatch) drawn.classList.add("hides");
      left += share;
    }
  };
  elementOfBox.clear();
  drawTree(zoomed, drawCallers(pixels), 0, 1);
  const boxes = document.createDocumentFragment();
  for (const drawn of elementOfBox.values()) boxes.append(drawn);
  graph.replaceChildren(boxes);
  $("reset").disabled = !zoomed.parent;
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

// The next drawn box of the same row. They were drawn from left to right.
function neighbour(step) {
  const row = [...elementOfBox.keys()].filter((box) => box.depth === current.depth);
  return row[row.indexOf(current) + step];
}

function drawnCaller() {
  let box = current.parent;
  while (box && !elementOfBox.has(box)) box = box.parent;
  return box;
}

const drawnCallee = () => current.depth < zoomed.depth
  ? [...elementOfBox.keys()].find((box) => box.depth > current.depth)
  : current.children.find((child) => elementOfBox.has(child));

const MOVES = new Map([
  ["ArrowUp", drawnCaller],
  ["ArrowDown", drawnCallee],
  ["ArrowLeft", () => neighbour(-1)],
  ["ArrowRight", () => neighbour(1)],
]);
