// Numbers, times and labels as people read them.

export const count = (number) => number.toLocaleString("en", { maximumFractionDigits: 2 });
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** Only all is 100%, and only nothing is 0%. */
export function percent(share, digits = 0) {
  const step = 10 ** -digits;
  if (share > 0 && 100 * share < step / 2) return `<${step.toFixed(digits)}%`;
  return `${(share < 1 ? Math.min(100 * share, 100 - step) : 100).toFixed(digits)}%`;
}

export const range = ([low, high]) => `${percent(low)} to ${percent(high)}`;

/** By moving the decimal point in the text: dividing 0.7 by 100 would bring in float error. */
export const toShare = (percentage) => Number(`${Number(percentage).toFixed(10)}e-2`);
export const toPercentage = (share) => Number((100 * share).toFixed(10));

export const when = (time, timeStyle = "short") => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle });

/** The classes of a vote, a label or a prediction, or null where it has none. `[]` says that none applies. */
export const classesOf = (one) => one.labels ?? (typeof one.label === "string" ? [one.label] : null);

export const STATUSES = {
  labelled: "Labelled",
  conflict: "In conflict",
  skipped: "Skipped",
  unlabelable: "Cannot be labelled",
  guessed: "Only a cheap labeller's guess",
};

/** A class's name after any renaming or merging, by a class list's `aliases`. */
export const nameNow = (name, aliases) => (Object.hasOwn(aliases, name) ? aliases[name] : name);

export function verdict(one) {
  const names = classesOf(one);
  return names ? names.join(", ") || "None applies" : (STATUSES[one.status] ?? "No label");
}

/** A name for a download, made of the project's. */
export const fileName = (graph, ending) => `${graph.name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80)}-${ending}`;
