// The call tree by one measure, and what a search finds in it.

// The boxes as page.c numbers them, each after its parent.
const stored = [];
for (const [step, place, classes, ...amounts] of profile.boxes) {
  const parent = (stored.at(-1)?.parent ?? 0) + step;
  if (before && classes !== undefined) {
    if (amounts.length < AMOUNTS) amounts.push(...amounts.map((amount) => (classes === COLD ? amount : 0)));
    divideByRuns(amounts);
  }
  const own = classes === undefined ? stored[parent] : { classes, amounts };
  stored.push({ parent, place, classes: own.classes, amounts: own.amounts });
}

function newBox(parent, number) {
  const place = parent ? profile.functions[stored[number].place] : ["all"];
  const depth = parent ? parent.depth + 1 : 0;
  return { parent, number, place, name: place[0], depth, children: new Map(),
           amount: 0, cold: 0, classes: 0 };
}

// In a comparison, the stacks from before count as the cold ones.
function addTo(box, { classes, amounts }) {
  const amount = amounts[measure.at];
  box.amount += amount;
  box.cold += classes === COLD ? amount : beforeIn(amounts) ?? 0;
  box.classes |= classes;
}

// Gives, for each stored box, the one that shows it. Without library frames, their callees hang on
// the nearest caller that is shown. A stack that begins in the library keeps its first frame.
function buildTree(withLibrary) {
  const homes = [newBox(null, 0)];
  addTo(homes[0], stored[0]);
  for (let number = 1; number < stored.length; number++) {
    const each = stored[number];
    const [label, , , isLibrary, mark] = profile.functions[each.place];
    const name = `${mark} ${label}`;
    let box = homes[each.parent];
    if (each.amounts[measure.at] > 0 && (withLibrary || !isLibrary || each.parent === 0)) {
      if (!box.children.has(name)) box.children.set(name, newBox(box, number));
      box = box.children.get(name);
      addTo(box, each);
    }
    homes.push(box);
  }
  for (const box of new Set(homes)) {
    box.children = [...box.children.values()].sort((a, b) => b.amount - a.amount);
  }
  return homes;
}

// A set is the steps from one function to the next, from `start` on.
function hasAny(set, start, isMatch) {
  for (let at = start, place = 0; at < set.length; at++) if (isMatch[place += set[at]]) return true;
  return false;
}

// A stack counts once, however many of its frames match.
function amountOfMatches(isMatch, at) {
  let sum = 0;
  if (profile.search_is_exact) {
    for (const group of profile.groups) {
      if (hasAny(group, AMOUNTS, isMatch)) sum += group[at];
    }
    return sum;
  }
  const isCounted = [false];
  for (const { parent, place, amounts } of stored.slice(1)) {
    isCounted.push(isCounted[parent] || isMatch[place]);
    if (isMatch[place] && !isCounted[parent]) sum += amounts[at];
  }
  return sum;
}

// A box is a `match` itself, `hides` one that was merged into it or is a hidden library frame, and
// `leadsToMatch` if it or any of its callees does either.
function markBoxes(homes, isMatch) {
  const tailMatches = profile.tails.map((tail) => hasAny(tail, 0, isMatch));
  for (const box of homes) box.match = box.hides = box.leadsToMatch = false;
  stored.forEach(({ place, amounts }, number) => {
    const box = homes[number];
    const isOwn = number > 0 && isMatch[place];
    if (amounts[measure.at] === 0 || !(isOwn || tailMatches[profile.tail_of_box[number]])) return;
    box[isOwn && profile.functions[place][0] === box.name ? "match" : "hides"] = true;
    for (let each = box; each && !each.leadsToMatch; each = each.parent) each.leadsToMatch = true;
  });
}

const shownName = (site) => site.name + (site.number ? ` #${site.number}` : "");
const withoutColumn = (location) => location?.toLowerCase().replace(/(:\d+):\d+$/, "$1");

// Seeks text in names and paths, or else the line of a site. Gives its sites and its amount.
function search(homes, typed) {
  const text = typed.trim().toLowerCase();
  const has = (each) => text !== "" && each !== null && each.toLowerCase().includes(text);
  const onLine = profile.sites.filter((site) =>
    /:\d+$/.test(text) && withoutColumn(site.location) === withoutColumn(text));
  if (onLine.length) {
    const names = new Set(onLine.map((site) => site.name));
    const amount = onLine[0].through[measure.at];
    markBoxes(homes, profile.functions.map(([name]) => amount > 0 && names.has(name)));
    return { sites: onLine, amount, old: beforeIn(onLine[0].through), isExact: true };
  }
  const fileMatches = profile.files.map(has);
  const isMatch = profile.functions.map(([name, file]) => fileMatches[file] || has(name));
  const amount = text === "" ? 0 : amountOfMatches(isMatch, measure.at);
  const old = before && amount ? amountOfMatches(isMatch, MEASURES.length + measure.at) : 0;
  markBoxes(homes, amount ? isMatch : []);
  if (text === "") return { sites: profile.sites };
  return { sites: profile.sites.filter((site) => has(site.name) || has(site.file)), amount, old,
           isExact: profile.search_is_exact, isOtherLine: amount === 0 && /[^:]:\d+$/.test(text) };
}
