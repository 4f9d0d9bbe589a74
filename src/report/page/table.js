// The table of sites.

const MOST_ROWS = 1000; // leaders.c keeps as many by each measure

function nameButton(site) {
  const button = element("button", "", site.shownName);
  button.title = "Find in the graph";
  button.dataset.location = site.location;
  return button;
}

const amountOf = (site) => amountIn(site.amounts);
const growthOfSite = (site) => growthOf(amountOf(site), partIn(site.amounts));

const amountColumn = (key, heading, value, text = (amount) => measure.text(amount)) =>
  ({ key, heading, isNumber: true, value, cell: (site) => text(value(site)) });

const COLUMNS = [
  { key: "name", heading: "Function", value: (site) => site.shownName, cell: nameButton },
  { key: "location", heading: "Location", value: (site) => site.location },
  classes && { key: "class", heading: "Class", value: (site) => site.class ?? "",
               cell: (site) => (site.class ? chip("span", site.class) : "") },
  ...(before ? [
    amountColumn("growth", "Change", growthOfSite, (growth) => (growth ? signed(growth) : "none")),
    amountColumn("before", "Before", (site) => partIn(site.amounts)),
    amountColumn("after", "After", (site) => Math.max(amountOf(site) - partIn(site.amounts), 0)),
  ] : [
    amountColumn("share", "Share", amountOf, (amount) => percent(amount, measure.total)),
    ...MEASURES.map(({ key, heading, text, at }) => amountColumn(key, heading, (site) => site.amounts[at], text)),
  ]),
].filter(Boolean);

// The order of a comparison until a column is chosen.
const BY_ANY_CHANGE = { isNumber: true, value: (site) => Math.abs(growthOfSite(site)) };

// A narrow screen has room for these alone.
const isChief = ({ key }) => ["name", "share", "growth", "after", measure.key].includes(key);
const styleOf = (column) => `${column.isNumber ? "number" : column.key}${isChief(column) ? "" : " extra"}`;

const collator = new Intl.Collator("en", { numeric: true });

// The largest rows stay, whichever way they are then sorted. Growth has them at both ends.
function leaders(sites, by, sign) {
  const usual = before ? BY_ANY_CHANGE.value : amountOf;
  const weight = by.key === "growth" ? (site) => -sign * by.value(site) : by.isNumber ? by.value : usual;
  return [...sites].sort((a, b) => weight(b) - weight(a)).slice(0, MOST_ROWS);
}

function rowOf(site) {
  const row = element("tr", "", ...COLUMNS.map((column) =>
    element("td", styleOf(column), (column.cell ?? column.value)(site))));
  row.dataset.site = site.term;
  return row;
}

function showHeaders(by, sign, isReversed) {
  for (const column of COLUMNS) {
    const isLast = column === by && column.key === "growth" && isReversed;
    const order = column === by ? (sign < 0 ? "descending" : "ascending")
      : by === BY_ANY_CHANGE && column.key === "growth" ? "other" : "none";
    column.header.className = styleOf(column);
    column.header.setAttribute("aria-sort", order);
    column.header.firstChild.onclick = () =>
      go({ sort: isLast ? "" : column.key, reversed: column === by && !isReversed });
  }
}

function fillTable(found, key, isReversed) {
  const columnOf = (wanted) => COLUMNS.find((each) => each.key === wanted);
  const by = columnOf(key) ?? (before ? BY_ANY_CHANGE : columnOf(measure.key));
  const sign = Boolean(by.isNumber) === isReversed ? 1 : -1;
  const compare = by.isNumber ? (a, b) => a - b : collator.compare;
  const sites = leaders(found, by, sign).sort((a, b) => sign * compare(by.value(a), by.value(b)));
  $("sites").tBodies[0].replaceChildren(...sites.map(rowOf));
  showHeaders(by, sign, isReversed);
  const order = by.key === "growth" ? (isReversed ? "; shrinkage first" : "; growth first")
    : by === BY_ANY_CHANGE ? "; the largest changes first" : "";
  $("sites-note").textContent = `${grouped(sites.length)} of ${grouped(profile.site_count)}, ${kind.rowsRule}${order}`;
  $("no-sites").textContent = sites.length ? "" : SITES.length === 0 ? `There is no ${kind.row}.`
    : `No ${kind.row} of the table has that name, file or line.`;
}

function markRow(term) {
  for (const row of $("sites").tBodies[0].rows) row.classList.toggle("chosen", Number(row.dataset.site) === term);
}

for (const column of COLUMNS) {
  column.header = element("th", "", element("button", "", column.heading));
  $("sites").tHead.rows[0].append(column.header);
}
