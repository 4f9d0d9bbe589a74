// All that the page knows of heap profiles, but for the chart of the heap over time.

KINDS.heap = (profile) => {
  const { before, traits, totals, thresholds } = profile;
  const [NOT_COLD, COLD, HOT] = [2, 4, 8]; // a bit for each hdx_hotness
  const runsOf = (side) => plural(side.divided_by, "run") +
    (side.traits.runs_guessed ? ", as given or assumed" : "");

  // Without them, all boxes are grey.
  const classes = totals.class !== null && {
    rule: `Cold: lifetime \u2265 ${thresholds.cold_lifetime} s, access density < ${thresholds.cold_density}`,
    labels: { cold: "cold", mixed: "mixed", notcold: "not cold", ...(thresholds.hot_hints && { hot: "hot" }) },
    of({ classes: bits, amount, part }) {
      if (bits === COLD || (amount > 0 && part === amount)) return "cold";
      if (bits === HOT) return "hot";
      if (bits & COLD) return "mixed";
      return bits & (NOT_COLD | HOT) ? "notcold" : "unknown";
    },
    facts: (box) => [`${percent(box.part, box.amount)} cold`],
  };

  return {
    title: "Heap profile",
    row: "site",
    rowsTitle: "Allocation sites",
    rowsRule: `by the ${profile.innermost ? "innermost frame" : "first frame outside the library"}`,
    treeRule: "Callers above their callees",
    inAll: "with callees",
    classes,

    // In the order of every list of amounts. Those whose total is null are not there.
    measures: [
      { key: "bytes", heading: "Bytes", text: size },
      { key: "count", heading: "Allocations", text: count },
      { key: "lifetime_ms", heading: "Lifetime", text: duration },
      { key: "accesses", heading: "Accesses", text: count },
      { key: "cold_bytes", heading: "Cold bytes", text: size },
      { key: "peak_bytes", heading: "Peak", text: size },
      { key: "leaked_bytes", heading: "Leaked", text: size },
      { key: "temporary_count", heading: "Temporary", text: count },
    ],

    // These follow the totals of a single profile. Here and below, what is false is left out.
    facts: [
      profile.left_out_bytes > 0 && ["Left out", size(profile.left_out_bytes)],
      ["Contexts", grouped(totals.contexts)],
      ["Runs", traits.runs_guessed ? "unknown" : grouped(profile.runs)],
    ],

    caveats: [
      before && `Amounts are per run: before has ${runsOf(before)}, and after ${runsOf(profile)}.`,
      before?.left_out_bytes > 0 && `Before, another ${size(before.left_out_bytes)} had no stack.`,
      profile.left_out_bytes > 0 && `Another ${size(profile.left_out_bytes)} had no stack and are ` +
        "left out: \u201cheapdex info\u201d tells why.",
      (traits.pruned || before?.traits.pruned) &&
        "This profile was pruned: it lacks the contexts that change no hint.",
      (traits.sampled || before?.traits.sampled) && "The figures are estimates from a sample.",
      !before && traits.no_accesses && "It was recorded without access counts, so it has no classes.",
      profile.filtered && "Only the stacks that passed the filters are counted.",
      profile.timeline?.length > 1 && "Each process has a peak of its own. The chart shows one at a " +
        "time, and all other figures add them up.",
      !before && classes && totals.cold_bytes === 0 &&
        "Nothing is cold at these thresholds: \u201cheapdex info\u201d tells which would find more.",
    ],
  };
};
