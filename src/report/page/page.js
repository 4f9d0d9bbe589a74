// Shows the view that the address describes. Every control only changes the address.

const DEFAULTS = { by: profile.by, search: "", site: -1, zoom: 0, library: Boolean(profile.innermost),
                   sort: "", reversed: false, process: 0 };
let view = {};
let tree, found;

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
  if (changed("by", "library")) tree = treeOf(view.library);
  if (changed("by", "search", "site")) found = SITES[view.site] ? choose(SITES[view.site]) : search(view.search);
  if (changed("by", "library", "search", "site")) markBoxes(tree, found);
  if (changed("by", "library", "zoom")) zoomed = current = nearestWithWidth(tree.unpacked[view.zoom] ?? tree.unpacked[0]);
  if (changed("by", "library", "search", "site", "zoom")) draw();
  if (changed("zoom")) graph.scrollTop = 0;
  if (changed("by", "search", "sort", "reversed")) fillTable(found.sites, view.sort, view.reversed);
  if (changed("process") && PROCESSES.length) drawChart(view.process);
  markRow(view.site);
  showTotals();
  showMatches();
  showMerged();
}

// What the page says of the profile

function showTotals() {
  const growth = ({ key, heading, text, total }) =>
    [heading, signed(growthOf(total, totalOf(before, key)), text)];
  const totals = before ? kind.comparison ?? MEASURES.map(growth)
    : [...MEASURES.map(({ heading, text, total }) => [heading, text(total)]), ...kind.facts.filter(Boolean)];
  $("totals").replaceChildren(...totals.map(([term, value]) => element(
    "div", term === measure.heading ? "chosen" : "", element("dt", "", term), element("dd", "", value))));
}

function showMatches() {
  const { sum, remark } = found;
  $("matches").dataset.amount = !sum ? "" : before ? growthOf(sum.amount, sum.part) : sum.amount;
  $("matches").value = sum ? `${amountText(sum)} ${remark}` : remark;
  $("marks").hidden = remark === "";
}

function legend() {
  if (classes) {
    return [element("li", "note", classes.rule), ...Object.keys(classes.labels).map((name) => chip("li", name))];
  }
  if (!before) return [];
  const steps = (way) => GROWTH_SCALE.map((step, at) => element("li", `chip ${way} step${at}`, step[way]));
  return [element("li", "note", "Width is before and after together"),
          ...steps("shrank").reverse(), element("li", "chip same", "same"), ...steps("grew")];
}

// In a comparison, the least width is that of all runs together.
function showMerged() {
  const least = amountIn(tree.least) / (before ? Math.min(before.divided_by, profile.divided_by) : 1);
  $("merged").textContent = tree.merged_stacks === 0 ? "Nothing was merged away." :
    `Frames below ${measure.text(least)} or deeper than ${profile.most_depth} may be merged into ` +
    `their callers: ${grouped(tree.merged_stacks)} of ${grouped(profile.stacks)} stacks ` +
    `${before ? "" : `(${percent(amountIn(tree.merged), measure.total)}) `}end early. ` +
    "The boxes that are there, the totals and the table count them in full.";
}

// What the controls do

const zoom = (box) => go({ zoom: box.number });

// Marks a site in the whole graph, and moves there.
function visit(site) {
  go({ site, search: "", zoom: 0 });
  const marked = [...elementOfBox].filter(([, drawn]) => drawn.matches(".match, .hides")).map(([box]) => box);
  select(marked.find((box) => box.match) ?? marked[0] ?? current);
  graph.focus({ preventScroll: true });
  $("flame").scrollIntoView({ block: "nearest" });
  reveal();
}

function onRowClick({ target }) {
  const site = Number(target.closest("tr").dataset.site);
  if (!target.closest("button") && !getSelection().isCollapsed) return;
  if (site === view.site) go({ site: -1 });
  else visit(site);
}

function onGraphKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (MOVES.has(event.key)) select(MOVES.get(event.key)() ?? current);
  else if (event.key === "Enter" || event.key === " ") zoom(current);
  else return;
  event.preventDefault();
  reveal();
}

// Esc clears a search from within it. Else it zooms out, and then lets go of the chosen site.
function onPageKey(event) {
  const isSearching = event.target === $("search");
  if (event.key === "Escape") go(isSearching && view.search ? { search: "" } : view.zoom ? { zoom: 0 } : { site: -1 });
  else if (event.key === "/" && !isSearching) $("search").focus();
  else return;
  event.preventDefault();
}

function listen() {
  const onBox = (act) => (event) => boxOfElement.has(event.target) && act(boxOfElement.get(event.target), event);
  graph.onclick = onBox((box, { detail: clicks }) => clicks < 2 && zoom(box));
  graph.onmouseover = onBox(describe);
  graph.onmouseleave = () => describe(current);
  graph.onkeydown = onGraphKey;
  document.onkeydown = onPageKey;
  $("sites").tBodies[0].onclick = onRowClick;
  $("search").oninput = () => go({ search: $("search").value, site: -1 }, true);
  $("library").onchange = ({ target: { checked } }) =>
    go({ library: checked, zoom: counterpart(zoomed, treeOf(checked)).number });
  $("measure").onchange = () => go({ by: $("measure").value, sort: "", reversed: false });
  $("reset").onclick = () => {
    go({ zoom: 0 });
    graph.focus();
  };
  window.onresize = draw;
  window.onpopstate = window.onpageshow = show;
}

document.title = $("title").textContent =
  before ? `${before.title ?? "Before"} \u2192 ${profile.title ?? "after"}` : profile.title ?? kind.title;
$("rows-title").textContent = kind.rowsTitle;
graph.ariaLabel = kind.treeRule;
$("library").parentElement.hidden = profile.trees.length === 1;
$("measure").append(...MEASURES.map(({ key, heading }) => new Option(heading, key)));
$("caveats").append(...kind.caveats.filter(Boolean).map((text) => element("li", "", text)));
$("legend").append(...legend());
listen();
show();
