// Draws the flame graph, and moves in it.

const LEAST_BOX_PIXELS = 2;
const LEAST_LABEL_PIXELS = 28;
const PIXELS_OF_A_LETTER = 6.5;
const NEAREST_CALLERS = 2; // drawn above a zoomed box, besides the root
const graph = $("graph");
const boxOfElement = new WeakMap();
const elementOfBox = new Map();
let zoomed, current;

const factsOf = (box) =>
  [amountText(box), ...(classes ? classes.facts(box) : []), box.place.location].filter(Boolean).join(" \u00b7 ");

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

const colourOf = (box) => (before ? growthColour(box) : classes ? classes.of(box) : "unknown");

function drawBox(box, row, left, width, graphPixels) {
  const drawn = element("div", `box ${colourOf(box)}`, labelOf(box.name, width * graphPixels));
  drawn.classList.toggle("match", box.match);
  drawn.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; --depth: ${row};
    --share: ${percent(box.part, box.amount)}; --tint: ${before ? 0 : tintOf(box.name)}`;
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
  const callers = pathTo(zoomed.parent);
  const skipped = callers.splice(1, Math.max(callers.length - 1 - NEAREST_CALLERS, 0)).length;
  callers.forEach((box, row) => drawBox(box, row, 0, 1, pixels).classList.add("ancestor"));
  if (skipped) elementOfBox.get(callers[0]).append(` \u203a ${skipped} more \u2026`);
  return callers.length;
}

// What is marked but not drawn, here or outside the zoom, shows in its nearest caller that is.
function underline() {
  const passed = new Set();
  for (let box of tree.unpacked) {
    if (!box.hides && !(box.match && !elementOfBox.has(box))) continue;
    for (; !elementOfBox.has(box) && !passed.has(box); box = box.parent) passed.add(box);
    elementOfBox.get(box)?.classList.add("hides");
  }
}

function draw() {
  const pixels = graph.clientWidth;
  const drawTree = (box, row, left, width) => {
    drawBox(box, row, left, width, pixels);
    for (const child of box.children) {
      const share = child.amount && Math.min(child.amount / zoomed.amount, width);
      if (share * pixels < LEAST_BOX_PIXELS) break;
      drawTree(child, row + 1, left, share);
      left += share;
    }
  };
  elementOfBox.clear();
  drawTree(zoomed, drawCallers(pixels), 0, 1);
  underline();
  const boxes = document.createDocumentFragment();
  for (const drawn of elementOfBox.values()) boxes.append(drawn);
  graph.replaceChildren(boxes);
  $("no-boxes").textContent = zoomed.amount ? "" : `Nothing to draw: the total of \u201c${measure.heading}\u201d is 0.`;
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
