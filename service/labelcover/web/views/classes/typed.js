// Classes as people type or paste them.

const BULLET = /^(?:[-*•]|\d+[.)])\s+/;
/** A tab, or a colon that is not within a time or an address. */
const BEFORE_DESCRIPTION = /(?:\t|(?<!\d):(?!\/\/)|:(?![\d/]))(.*)/;
/** Not within a number or brackets. */
const BETWEEN_NAMES = /(?:;|(?<!\d),|,(?!\d{3}\b))(?![^(]*\))/;

/** A line has a name and its description, or several names. If `verbatim`, it has one name, and only a tab ends that. */
export function typedClasses(text, verbatim) {
  const lines = text.split("\n").map((line) => line.trim());
  return lines.flatMap((line) => {
    const [start, description] = verbatim ? line.split(/\t(.*)/) : line.replace(BULLET, "").split(BEFORE_DESCRIPTION);
    const names = verbatim || description !== undefined ? [start] : start.split(BETWEEN_NAMES);
    return names.map((name) => ({ name: name.trim(), description: description?.trim() })).filter(({ name }) => name);
  });
}
