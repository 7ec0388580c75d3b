// The page's words for the API's fields, and its own sentences where the service's remedy is for a program.

import { count, counted } from "./format.js";

/** The page's name for each field that a message may mention. Forms take their labels from here. */
export const NAMES = Object.freeze({
  annotator: "Annotator",
  annotator_column: "Annotator column",
  annotator_columns: "A column for each person",
  audit_size: "Audit size",
  budget: "Budget",
  class: "Class to find",
  closed: "Only these classes",
  confidence: "Confidence",
  corrections: "Store my corrections",
  cost_column: "Cost column",
  delimiter: "Separator",
  directed: "Links have a direction",
  encoder: "Language model",
  encoding: "Encoding",
  features: "Features",
  file: "Links",
  format: "Format",
  g: "Share to cover",
  header: "First row",
  id_column: "Id column",
  importance_column: "Importance column",
  k: "Number of items",
  keep_columns: "Columns to keep",
  label_column: "Label column",
  feature_columns: "Learn from the other columns too",
  lease: "Minutes an item is held",
  max_error: "Errors allowed",
  multi_label: "Several classes for an item",
  neighbours: "Links for each item",
  no_label: "Words for no label",
  nodes: "Items",
  optimize: "Search for the best possible",
  overlap: "Second opinions",
  partial: "Leave out bad rows",
  partial_features: "Some items have no features",
  review: "Checks of doubtful labels",
  sheet: "Sheet",
  source: "From column",
  target: "To column",
  text_column: "Text column",
  two_mode: "The two ends are different kinds of thing",
  verbatim: "Keep labels as written",
  weight_column: "Weight column",
});

const quoted = (names) => names.slice(0, 5).map((name) => `“${name}”`).join(", ") + (names.length > 5 ? " and more" : "");
const firstRowAsLink = ({ place }) => `${place} was taken as a link. If it names the columns, set “${NAMES.header}” to “Column names”.`;

/** By the code of a problem or a warning. Each is made of the message's values, and never of its sentence. */
export const SENTENCES = Object.freeze({
  acceptance_rests_on_it: () => "An acceptance rests on this. Withdraw it under Finish first.",
  annotator_already_invited: ({ annotator }) => `“${annotator}” is invited already. Another person needs another name. For a lost link, revoke it and invite them again.`,
  answer_columns_left_out: ({ columns }) => `${quoted(columns)} may hold the answers, and is not learnt from.`,
  audit_nodes_skipped: ({ nodes }) => `The decision waits for ${counted(nodes, "skipped audit item")}. Have someone label them, or mark them “Cannot be labelled”, which counts as an error.`,
  bad_queue_shares: () => `“${NAMES.overlap}” and “${NAMES.review}” may add up to 100% at most.`,
  class_list_changed: () => "Someone else has changed the classes or the guidelines meanwhile, so nothing was saved. Copy your text, reload the page, and change theirs.",
  empty_picks: ({ nodes }) => `The items ${quoted(nodes)} are empty, so there may be nothing to go on.`,
  first_row_taken_as_edge: firstRowAsLink,
  first_row_unknown: ({ place }) => `${place} may name the columns, or be a link. Say which in “${NAMES.header}”, under “Reading options”.`,
  label_column_hidden: ({ column, filled }) => `“${column}” has ${counted(filled, "label")}. It is hidden from annotators. To make them votes, add the file again, and choose it as the “${NAMES.label_column}”.`,
  no_classes_yet: () => "This project has no classes yet. Add them under Classes first.",
  not_found: ({ resource }) => `There is no such ${resource === "graph" ? "project" : resource}. It may have been deleted.`,
  pandas_header_taken_as_edge: firstRowAsLink,
  picks_skipped_before: ({ nodes }) => `The items ${quoted(nodes)} were skipped before. The queue never gives anyone an item that they skipped.`,
  placeholders_left_out: ({ labels, ...rest }) => `${quoted(labels)} was taken for no label in ${counted(rest.count, "row")}. If it is a class, tick “${NAMES.verbatim}”.`,
  tasks_not_in_export: ({ votes }) => `${count(votes)} stored votes are on tasks that this export does not list, and were kept. If those tasks were deleted, retract the votes.`,
  texts_became_tf_idf: () => `The texts are compared by their exact words. With a “${NAMES.encoder}”, chosen at the upload, the same labels usually get many more right.`,
  too_few_classes: () => "A model needs labels of at least two classes. Label more items first.",
  too_little_overlap: ({ annotators, total, fewest }) => `${count(annotators)} of ${counted(total, "annotator")} share fewer than ${fewest} items with others, too few to judge. Set “${NAMES.overlap}” below, such as to 10%.`,
  two_annotators: ({ fewest }) => `Two annotators alone cannot be told apart. It takes a third, or your rulings on ${fewest} of their items.`,
});

/** Users' text in quotes, which stays as it is, or a field's name in backticks. */
const MARKED = /(?<![\w)])'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(\w+)`/g;

/** The page's sentence for this code, or else the service's, with each field under the name that forms give it. */
export function worded(sentence, coded) {
  if (Object.hasOwn(SENTENCES, coded?.code)) return SENTENCES[coded.code](coded.values);
  return sentence.replace(MARKED, (all, field) => (field ? `“${Object.hasOwn(NAMES, field) ? NAMES[field] : field}”` : all));
}

/** Of any answer that has `warnings`. */
export const warningsOf = ({ warnings, warning_codes: codes }) => warnings.map((one, at) => worded(one, codes[at]));
/** Of a job or a preview. */
export const errorOf = ({ error, error_code: coded }) => error && worded(error, coded);
