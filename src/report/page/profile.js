// The profile that page.c wrote, and its amounts.

const profile = JSON.parse($("profile").textContent);
const { before } = profile; // of a comparison
const kind = KINDS[profile.kind](profile);
const classes = !before && kind.classes;

const totalOf = (side, key) => (side ? side.totals[key] / (side.divided_by ?? 1) : 0);

const MEASURES = kind.measures.filter(({ key }) => profile.totals[key] !== null)
  .map((each, at) => ({ ...each, at, total: totalOf(profile, each.key) + totalOf(before, each.key) }));
let measure;

// A list of amounts may be followed by a part of each. In a comparison, an amount is that of both
// profiles together, per run of each, and its part is what is from before.

const AMOUNTS = MEASURES.length * (before ? 2 : 1); // of a site or a group
const amountIn = (amounts) => amounts[measure.at];
const partIn = (amounts) => amounts[MEASURES.length + measure.at] ?? 0;

function divideByRuns(amounts) {
  for (let at = 0; at < MEASURES.length; at++) {
    const old = amounts[MEASURES.length + at] ?? 0;
    amounts[MEASURES.length + at] = old / before.divided_by;
    amounts[at] = old / before.divided_by + (amounts[at] - old) / profile.divided_by;
  }
}

if (before) {
  profile.groups.forEach(divideByRuns);
  for (const { amounts, through } of profile.sites) [amounts, through].forEach(divideByRuns);
}

// What is left of a rounding error is no growth.
const growthOf = (both, old) => (Math.abs(both - 2 * old) > both * 1e-14 ? both - 2 * old : 0);
const signed = (amount, text = measure.text) => (amount < 0 ? "\u2212" : "+") + text(Math.abs(amount));

const amountText = ({ amount, part }) => before
  ? `${signed(growthOf(amount, part))} (${measure.text(part)} \u2192 ${measure.text(Math.max(amount - part, 0))})`
  : `${measure.text(amount)} (${percent(amount, measure.total)})`;

// The colours of a comparison, each with the least change that it stands for.
const GROWTH_SCALE = [
  { least: 0, grew: "more", shrank: "less" },
  { least: 0.1, grew: "+10%", shrank: "\u221210%" },
  { least: 0.5, grew: "+50%", shrank: "\u221250%" },
];

function growthColour({ amount, part }) {
  const growth = growthOf(amount, part);
  const step = GROWTH_SCALE.findLastIndex(({ least }) => Math.abs(growth) >= least * part);
  return growth ? `${growth > 0 ? "grew" : "shrank"} step${step}` : "same";
}

const chip = (tag, name) => element(tag, `chip ${name}`, classes.labels[name]);

const FUNCTIONS = profile.functions.map(([name, file, line, isLibrary, mark]) => {
  const path = profile.files[file] ?? "";
  return { name, path, isLibrary, mark, location: path.split("/").pop() + (line ? `:${line}` : "") };
});

const SITES = profile.sites.map((site, term) => ({
  ...site, term, location: site.location ?? "", shownName: site.name + (site.number ? ` #${site.number}` : "") }));
