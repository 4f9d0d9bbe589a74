// The table of sites.

const MOST_ROWS = 1000; // page.c keeps as many by each measure

function nameButton(site) {
  const button = element("button", "", shownName(site));
  button.title = "Find in the graph";
  button.dataset.location = site.location ?? "";
  button.onclick = () => {
    go({ search: site.name });
    $("search").focus();
  };
  return button;
}

const amountOf = (site) => site.amounts[measure.at];

const growthOfSite = (site) => growthOf(amountOf(site), beforeIn(site.amounts));

const amountColumn = (key, heading, value, text = (amount) => measure.text(amount)) =>
  ({ key, heading, isNumber: true, value, cell: (site) => text(value(site)) });

const COLUMNS = [
  { key: "name", heading: "Function", value: shownName, cell: nameButton },
  { key: "location", heading: "Location", value: (site) => site.location ?? "" },
  hasClasses && { key: "class", heading: "Class", value: (site) => site.class ?? "",
                  cell: (site) => (site.class ? chip("span", site.class) : "") },
  ...(before ? [
    { key: "growth", heading: "Change", isNumber: true, value: (site) => Math.abs(growthOfSite(site)),
      cell: (site) => (growthOfSite(site) ? signed(growthOfSite(site)) : "none") },
    amountColumn("before", "Before", (site) => beforeIn(site.amounts)),
    amountColumn("after", "After", (site) => Math.max(amountOf(site) - beforeIn(site.amounts), 0)),
  ] : [
    amountColumn("share", "Share", amountOf, (amount) => percent(amount, measure.total)),
    ...MEASURES.map(({ key, heading, text, at }) => amountColumn(key, heading, (site) => site.amounts[at], text)),
  ]),
].filter(Boolean);

// A narrow screen has room for these alone.
const isChief = ({ key }) => ["name", "share", "growth", "after", measure.key].includes(key);
const styleOf = (column) => `${column.isNumber ? "number" : column.key}${isChief(column) ? "" : " extra"}`;

const collator = new Intl.Collator("en", { numeric: true });

function fillTable(found, key, isReversed) {
  const by = COLUMNS.find((each) => each.key === key) ??
    COLUMNS.find((each) => each.key === (before ? "growth" : measure.key));
  const sign = Boolean(by.isNumber) === isReversed ? 1 : -1;
  const compare = by.isNumber ? (a, b) => a - b : collator.compare;
  const largest = by.isNumber ? by.value : amountOf;
  const sites = [...found].sort((a, b) => largest(b) - largest(a)).slice(0, MOST_ROWS);
  sites.sort((a, b) => sign * compare(by.value(a), by.value(b)));
  const cellOf = (site) => (column) => element("td", styleOf(column), (column.cell ?? column.value)(site));
  $("sites").tBodies[0].replaceChildren(...sites.map((site) => element("tr", "", ...COLUMNS.map(cellOf(site)))));
  for (const column of COLUMNS) {
    column.header.className = styleOf(column);
    column.header.setAttribute("aria-sort", column !== by ? "none" : sign < 0 ? "descending" : "ascending");
    column.header.firstChild.onclick = () => go({ sort: column.key, reversed: column === by && !isReversed });
  }
  $("sites-note").textContent = `${grouped(sites.length)} of ${grouped(profile.site_count)}, by the ` +
    (profile.innermost ? "innermost frame" : "first frame outside the library");
}

for (const column of COLUMNS) {
  column.header = element("th", "", element("button", "", column.heading));
  $("sites").tHead.rows[0].append(column.header);
}
