// All that the page knows of counters and samples.

function functionsKind(profile, unit, words) {
  const { before, totals, hot_threshold: hot, cold_threshold: cold } = profile;
  const [WARM, HOT] = [2, 4]; // bits, as in functions/page.c

  // Runs differ in length, so a comparison is of shares.
  if (before) [before.divided_by, profile.divided_by] = [before.whole / profile.whole, 1];

  const classes = hot !== null && {
    rule: `Hot: a count \u2265 ${grouped(hot)}; cold: none > ${grouped(cold)}`,
    labels: { hot: "hot", "partly-hot": "partly hot", warm: "warm", cold: "cold" },
    of({ classes: bits, amount, part }) {
      if (bits & HOT) return part === amount ? "hot" : "partly-hot";
      return bits & WARM ? "warm" : "cold";
    },
    facts: (box) => [`${percent(box.part, box.amount)} in hot functions`],
  };

  return {
    ...words,
    row: "function",
    rowsTitle: "Functions",
    classes,
    measures: [
      { key: "count", heading: unit, text: count },
      { key: "entries", heading: "Entries", text: count },
    ],
    facts: [
      [words.records, grouped(totals.functions)],
      ["That ran", `${grouped(totals.functions_run)} (${percent(totals.functions_run, totals.functions)})`],
    ],
    comparison: before && [
      ["Similarity", percent(profile.similarity, 1)],
      ["Before", count(before.totals[profile.by])],
      ["After", count(totals[profile.by])],
    ],
    caveats: [
      before && "This compares shares: the amounts from before are scaled to the total after.",
      profile.filtered && "Only the functions that passed the filters are drawn.",
    ],
  };
}

KINDS.counters = (profile) => functionsKind(profile, "Counts", {
  title: "Counters",
  records: "Functions",
  rowsRule: "by all counters under each name",
  treeRule: "Namespaces and classes above their functions",
  inAll: "with members",
});

KINDS.samples = (profile) => functionsKind(profile, "Samples", {
  title: "Samples",
  records: "Records",
  rowsRule: "by their own lines, wherever they were inlined",
  treeRule: "Callers above the calls inlined into them",
  inAll: "with what is inlined",
});
