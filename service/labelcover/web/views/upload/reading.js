// The service's `read_as` in sentences.

import { count, counted } from "../../core/format.js";

const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars" };
const FORMATS = { xlsx: "an Excel workbook", csv: "a text table", npy: "a NumPy array", npz: "a sparse matrix" };

/** Of one file. */
export function fileReading(read) {
  const parts = [
    FORMATS[read.format] ?? read.format?.toUpperCase(),
    read.sheet && `the sheet “${read.sheet}”`,
    read.delimiter && `split at ${SEPARATORS[read.delimiter] ?? `“${read.delimiter}”`}`,
    read.encoding && read.encoding !== "utf-8" && `encoded as ${read.encoding}`,
    read.header !== undefined && `with ${read.header ? "column names" : "no column names"}`,
  ];
  const ends = read.source ? ` Each row links “${read.source}” to “${read.target}”.` : "";
  return `as ${parts.filter(Boolean).join(", ")}.${ends}${read.id_column ? ` The ids are in “${read.id_column}”.` : ""}`;
}

/** Of a whole upload. */
export function readingOf(read) {
  const by = read.encoder ? `the text encoder “${read.encoder.name}”` : "their exact words";
  const used = Object.entries(read.columns ?? {}).filter(([, how]) => how.type).map(([name]) => `“${name}”`);
  return [
    read.format && `The links were read ${fileReading(read)}`,
    read.nodes?.format && `The items were read ${fileReading(read.nodes)}`,
    read.features?.format && `The features were read ${fileReading(read.features)}`,
    read.text_column && `The texts are in “${read.text_column}”, and are compared by ${by}.`,
    used.length > 0 && `The model learns from ${used.join(", ")}.`,
    read.neighbours && `Each item is linked to the ${counted(read.neighbours, "item")} most like it.`,
    read.weight_column && `Links are weighed by “${read.weight_column}”.`,
    read.directed && "Links keep their direction.",
    read.edge_columns && `Links keep their columns: ${Object.entries(read.edge_columns).map(([name, type]) => `“${name}” (${type})`).join(", ")}.`,
    read.two_mode && "The two ends of a link are different kinds of thing.",
    read.repeats > 0 && (read.directed || read.edge_columns
      ? `Two items that are linked both ways, or several times, count as one link. That makes the count ${count(read.repeats)} lower than the number of rows.`
      : `Dropped: ${counted(read.repeats, "repeated link")}.`),
    read.self_loops > 0 && `Dropped: ${counted(read.self_loops, "link")} from an item to itself.`,
  ].filter(Boolean);
}
