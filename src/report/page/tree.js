// The call trees: one with all frames, and one without the library's if it has any. Each was cut
// down by itself, so a box has all of its amount in either.

const ALL_PART = 4; // the classes of a box whose part is all of it

// The boxes as page.c numbers them, each after its parent.
function unpack(tree) {
  const boxes = [];
  for (const [step, number, bits, ...amounts] of tree.boxes) {
    const parent = boxes[boxes.length - step];
    if (bits === ALL_PART) amounts.push(...amounts);
    if (before && bits !== undefined) divideByRuns(amounts);
    const place = parent ? FUNCTIONS[number] : { name: "all" };
    const box = { number: boxes.length, parent, depth: parent ? parent.depth + 1 : 0, children: [],
                  place, name: place.name, term: parent ? SITES.length + number : -1,
                  classes: bits ?? parent.classes, amounts: bits === undefined ? parent.amounts : amounts };
    parent?.children.push(box);
    boxes.push(box);
  }
  return boxes;
}

// Its boxes have the amounts of the measure at hand, and their children the widest first.
function treeOf(withLibrary) {
  const tree = profile.trees.at(withLibrary ? 0 : -1);
  tree.unpacked ??= unpack(tree);
  for (const box of tree.unpacked) {
    box.amount = amountIn(box.amounts);
    box.part = partIn(box.amounts);
  }
  for (const box of tree.unpacked) box.children.sort((a, b) => b.amount - a.amount || a.number - b.number);
  return tree;
}

function nearestWithWidth(box) {
  return box.amount > 0 || !box.parent ? box : nearestWithWidth(box.parent);
}

function pathTo(box) {
  const path = [];
  for (; box; box = box.parent) path.unshift(box);
  return path;
}

// The widest box of another tree that has the same callers outside the library, or as many as any.
function counterpart(box, tree) {
  const below = (caller, place) => caller.children.flatMap((child) =>
    child.name === place.name && child.place.mark === place.mark ? [child]
      : child.place.isLibrary ? below(child, place) : []);
  let found = [tree.unpacked[0]];
  for (const { place, depth } of pathTo(box).slice(1)) {
    if (place.isLibrary && depth > 1) continue;
    const next = found.flatMap((caller) => below(caller, place));
    if (next.length === 0) break;
    found = next;
  }
  return found.reduce((widest, each) => (each.amount > widest.amount ? each : widest));
}
