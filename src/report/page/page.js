// Shows the view that the address describes. Every control only changes the address.

const DEFAULTS = { by: profile.by, search: "", zoom: 0, library: profile.innermost, sort: "",
                   reversed: false, process: 0 };
let view = {};
let homes, found;

function viewOfAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const read = (text, usual) =>
    typeof usual === "string" ? text : typeof usual === "number" ? Number(text) : text === "true";
  return Object.fromEntries(Object.entries(DEFAULTS).map(
    ([key, usual]) => [key, given.has(key) ? read(given.get(key), usual) : usual]));
}

// All the keys of one search make one step back.
function go(changes, isTyping = false) {
  const entries = Object.entries({ ...view, ...changes });
  if (entries.every(([key, value]) => value === view[key])) return;
  const hash = new URLSearchParams(entries.filter(([key, value]) => value !== DEFAULTS[key]));
  history[isTyping && history.state?.isTyping ? "replaceState" : "pushState"]({ isTyping }, "", `#${hash}`);
  show();
}

function show() {
  const old = view;
  view = viewOfAddress();
  const changed = (...keys) => keys.some((key) => view[key] !== old[key]);
  measure = MEASURES.find(({ key }) => key === view.by) ?? MEASURES.find(({ key }) => key === profile.by);
  $("measure").value = measure.key;
  $("library").checked = view.library;
  if ($("search").value !== view.search) $("search").value = view.search;
  if (changed("by", "library")) homes = buildTree(view.library);
  if (changed("by", "library", "search")) found = search(homes, view.search);
  if (changed("by", "library", "zoom")) zoomed = current = homes[view.zoom] ?? homes[0];
  if (changed("by", "library", "search", "zoom")) draw();
  if (changed("zoom")) graph.scrollTop = 0;
  if (changed("by", "search", "sort", "reversed")) fillTable(found.sites, view.sort, view.reversed);
  if (changed("process") && profile.timeline.length) drawChart(view.process);
  showTotals();
  showMatches();
  showMerged();
}

// What the page says of the profile

function showTotals() {
  const growth = ({ key, heading, text, total }) =>
    [heading, signed(growthOf(total, totalOf(before, key)), text)];
  const totals = before ? MEASURES.map(growth) : [
    ...MEASURES.map(({ heading, text, total }) => [heading, text(total)]),
    ...(profile.left_out_bytes ? [["Left out", size(profile.left_out_bytes)]] : []),
    ["Contexts", grouped(profile.totals.contexts)],
    ["Runs", profile.traits.runs_guessed ? "unknown" : grouped(profile.runs)],
  ];
  $("totals").replaceChildren(...totals.map(([term, value]) => element(
    "div", term === measure.heading ? "chosen" : "", element("dt", "", term), element("dd", "", value))));
}

function showMatches() {
  const { amount, old, isExact, isOtherLine } = found;
  $("matches").dataset.amount = amount === undefined ? "" : before ? growthOf(amount, old) : amount;
  $("matches").value = amount === undefined ? "" : isOtherLine
    ? "No site of the table is on that line: try \u201cheapdex top --focus\u201d"
    : before ? `${isExact ? "" : "In the graph: "}${changeText(amount, old)}, with callees`
    : `${isExact ? "" : "At least "}${measure.text(amount)} (${percent(amount, measure.total)}) ` +
      "matched, with callees";
}

function showCaveats() {
  const { traits, totals, filtered } = profile;
  const runsOf = (side) => `${grouped(side.divided_by)} run${side.divided_by === 1 ? "" : "s"}` +
    (side.traits.runs_guessed ? ", as given or assumed" : "");
  const caveats = [
    before && `Amounts are per run: before has ${runsOf(before)}, and after ${runsOf(profile)}.`,
    before?.left_out_bytes > 0 && `Before, another ${size(before.left_out_bytes)} had no stack.`,
    profile.left_out_bytes > 0 && `Another ${size(profile.left_out_bytes)} had no stack and are ` +
      "left out: \u201cheapdex info\u201d tells why.",
    (traits.pruned || before?.traits.pruned) && "This profile was pruned: it lacks the contexts that change no hint.",
    (traits.sampled || before?.traits.sampled) && "The figures are estimates from a sample.",
    !before && traits.no_accesses && "It was recorded without access counts, so it has no classes.",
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

function showGrowthLegend() {
  $("legend").append(element("li", "note", "Width is before and after together"),
    ...["grew", "same", "shrank"].map((name) => element("li", `chip ${name}`, name)));
}

function showMerged() {
  const { least, depth, stacks, amounts } = profile.merged;
  $("merged").textContent = stacks === 0 ? "Nothing was merged away." :
    `Frames below ${measure.text(least[measure.at])} or deeper than ${depth} may be merged into ` +
    `their callers: ${grouped(stacks)} of ${grouped(profile.stacks)} stacks ` +
    `${before ? "" : `(${percent(amounts[measure.at], measure.total)}) `}end early. The totals and the table count them in full.`;
}

const zoom = (box) => go({ zoom: box.number });

function onGraphKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (MOVES.has(event.key)) select(MOVES.get(event.key)() ?? current);
  else if (event.key === "Enter" || event.key === " ") zoom(current);
  else return;
  event.preventDefault();
  reveal();
}

// In a search that has text, Esc first clears that.
function onPageKey(event) {
  const isSearching = event.target === $("search");
  if (event.key === "Escape") go(isSearching && view.search ? { search: "" } : { zoom: 0 });
  else if (event.key === "/" && !isSearching) $("search").focus();
  else return;
  event.preventDefault();
}

function listen() {
  const onBox = (act) => (event) => boxOfElement.has(event.target) && act(boxOfElement.get(event.target));
  graph.onclick = onBox(zoom);
  graph.onmouseover = onBox(describe);
  graph.onmouseleave = () => describe(current);
  graph.onkeydown = onGraphKey;
  document.onkeydown = onPageKey;
  $("search").oninput = () => go({ search: $("search").value }, true);
  $("library").onchange = () => go({ library: $("library").checked });
  $("measure").onchange = () => go({ by: $("measure").value, sort: "", reversed: false });
  $("reset").onclick = () => {
    go({ zoom: 0 });
    graph.focus();
  };
  window.onresize = draw;
  window.onpopstate = window.onpageshow = show;
}

const title = before ? `${before.title ?? "Before"} \u2192 ${profile.title ?? "after"}` : profile.title;
if (title) document.title = $("title").textContent = title;
$("measure").append(...MEASURES.map(({ key, heading }) => new Option(heading, key)));
showCaveats();
if (hasClasses) showLegend();
if (before) showGrowthLegend();
listen();
show();
