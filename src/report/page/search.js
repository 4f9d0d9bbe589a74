// What a search or a chosen site finds: `sites` for the table, `terms` to mark, and a `sum` with a
// `remark`. Without a sum, the remark says why. index.h tells what a term is.

// A set is the steps from one term to the next, from `start` on.
function termsOf(set, start = 0) {
  let term = 0;
  return set.slice(start).map((step) => (term += step));
}

const GROUPS = profile.groups.map((group) => termsOf(group, AMOUNTS));
const CONTENTS = profile.contents.map((set) => termsOf(set));

const termsOfFunctions = (isMatch) =>
  new Set(FUNCTIONS.flatMap((each, number) => (isMatch(each) ? [SITES.length + number] : [])));
const nameOfTerm = (term) => (SITES[term] ?? FUNCTIONS[term - SITES.length]).name;

// Without the index, a site is only known by its function.
function termsOfSites(sites) {
  const names = new Set(sites.map((site) => site.name));
  return profile.has_index ? new Set(sites.map((site) => site.term))
    : termsOfFunctions(({ name }) => names.has(name));
}

function sumOf(lists) {
  const add = (pick) => lists.reduce((sum, amounts) => sum + pick(amounts), 0);
  return { amount: add(amountIn), part: before ? add(partIn) : 0 };
}

function findSites(sites) {
  return { sites, terms: termsOfSites(sites), sum: sumOf(sites.map((site) => site.amounts)),
           remark: `in ${plural(sites.length, kind.row)}` };
}

function findLine(sites) {
  return { sites, terms: termsOfSites(sites), sum: sumOf([sites[0].through]),
           remark: `on that line, ${kind.inAll}` };
}

// A stack counts once, however many of its frames match.
function findFunctions(terms, sites) {
  if (!profile.has_index) {
    return { sites, terms, remark: "Too many stacks to add up here: \u201cheapdex top --focus\u201d can" };
  }
  const sum = sumOf(profile.groups.filter((_, at) => GROUPS[at].some((term) => terms.has(term))));
  return { sites, terms, sum, remark: `matched, ${kind.inAll}` };
}

const withoutColumn = (location) => location.toLowerCase().replace(/(:\d+):\d+$/, "$1");

// A location is that of a site, as in the table, or else of a function, as in the graph.
function findLocation(text) {
  const isThere = ({ location }) => withoutColumn(location) === withoutColumn(text);
  if (SITES.some(isThere)) return findLine(SITES.filter(isThere));
  const functions = new Set(FUNCTIONS.filter(isThere).map(({ name, path }) => `${name}\0${path}`));
  if (functions.size === 0) return undefined;
  return findFunctions(termsOfFunctions(isThere),
                       SITES.filter(({ name, file }) => functions.has(`${name}\0${file ?? ""}`)));
}

function search(typed) {
  const text = typed.trim().toLowerCase();
  if (text === "") return { sites: SITES, terms: new Set(), remark: "" };
  const has = (each) => each?.toLowerCase().includes(text);
  const located = /:\d+$/.test(text) && findLocation(text);
  if (located) return located;
  const terms = termsOfFunctions(({ name, path }) => has(name) || has(path));
  const sites = SITES.filter((site) => has(site.name) || has(site.file));
  if (terms.size) return findFunctions(terms, sites);
  const whole = SITES.filter((site) => site.shownName.toLowerCase() === text);
  const shown = whole.length ? whole : SITES.filter((site) => has(site.shownName) || has(site.file));
  if (shown.length && (profile.has_index || sites.length === 0)) return findSites(shown);
  if (!/[^:]:\d+$/.test(text)) return findFunctions(terms, sites);
  return { sites, terms, remark: "Nothing here is on that line: try \u201cheapdex top --focus\u201d" };
}

function choose(site) {
  return { ...findSites([site]), sites: SITES, remark: `in ${site.shownName} ${site.location}` };
}

// A box is a `match` itself, or `hides` one that was merged into it or is a hidden library frame.
function markBoxes(tree, { terms, sum }) {
  const sought = sum?.amount === 0 ? new Set() : terms;
  const hits = CONTENTS.map((set) => (sought.size ? set.filter((term) => sought.has(term)) : []));
  for (const box of tree.unpacked) {
    const inside = hits[tree.contents[box.number]] ?? [];
    box.match = box.amount > 0 && (sought.has(box.term) || inside.some((term) => nameOfTerm(term) === box.name));
    box.hides = box.amount > 0 && !box.match && inside.length > 0;
  }
}
