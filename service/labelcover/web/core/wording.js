// The page's words for the API's fields, and its own sentences where the service's remedy is for a program.

import { count, counted, percent } from "./format.js";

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
  encoder: "Text encoder",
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
  llm: "Language model",
  max_error: "Errors allowed",
  min_recall: "Least share to find",
  multi_label: "Several classes for an item",
  neighbours: "Links for each item",
  no_label: "Words for no label",
  nodes: "Items",
  optimize: "Search for the best possible",
  overlap: "Second opinions",
  partial: "Leave out bad rows",
  partial_features: "Some items have no features",
  q: "Words",
  review: "Checks of doubtful labels",
  sheet: "Sheet",
  source: "From column",
  target: "To column",
  text_column: "Text column",
  two_mode: "The two ends are different kinds of thing",
  unlabelable: "Cannot be labelled",
  verbatim: "Keep labels as written",
  vote_source: "Labelled by",
  weight_column: "Weight column",
});

const quoted = (names) => names.slice(0, 5).map((name) => `“${name}”`).join(", ") + (names.length > 5 ? " and more" : "");
const items = (number) => counted(number, "item");
const tooLong = () => "This took longer than the service allows, and was stopped. Ask for less, or have its operator raise the limit.";
const firstRowAsLink = ({ place }) => `${place} was taken as a link. If it names the columns, set “${NAMES.header}” to “Column names”.`;

/** By the code of a problem or a warning. Each is made of the message's values, and never of its sentence. */
export const SENTENCES = Object.freeze({
  acceptance_rests_on_it: () => "An acceptance rests on this. Withdraw it under Finish first.",
  annotator_already_invited: ({ annotator }) => `“${annotator}” is invited already. Another person needs another name. For a lost link, press “New link” beside theirs.`,
  annotator_unknown: ({ annotator }) => `This project has nothing under the name “${annotator}”.`,
  answer_columns_left_out: ({ columns }) => `${quoted(columns)} may hold the answers, and is not learnt from.`,
  audit_nodes_disputed: ({ nodes }) => `Counted as errors until two more people agree with the prediction: ${counted(nodes, "audit item")}. The queue asks for those answers.`,
  audit_nodes_not_blind: ({ nodes }) => `Counted as errors until someone labels them who has seen no prediction: ${counted(nodes, "audit item")}.`,
  audit_nodes_skipped: ({ nodes }) => `The decision waits for ${counted(nodes, "skipped audit item")}. Whoever skipped one is offered it again at the end of their queue.`,
  bad_lease: () => `“${NAMES.lease}” must be above 0, and a year at most.`,
  bad_queue_shares: () => `“${NAMES.overlap}” and “${NAMES.review}” may add up to 100% at most.`,
  class_list_changed: () => "Someone else has changed the classes or the guidelines meanwhile, so nothing was saved. Copy your text, discard your changes, and edit theirs.",
  empty_picks: ({ nodes }) => `The items ${quoted(nodes)} are empty, so there may be nothing to go on.`,
  encoder_changed: ({ name }) => `The text encoder “${name}” is no longer the one that read this project. Ask the service's operator to restore it.`,
  finish_accepts_ties: ({ nodes }) => `Three or more people could not agree on ${items(nodes)}. Each is accepted with one of their labels, and counts as an error until you settle it under Review.`,
  finish_answers_not_blind: ({ nodes }) => `Counted as errors until someone labels them who has seen no prediction: ${counted(nodes, "check")}.`,
  finish_held_by_conflicts: ({ nodes }) => `All that is left is ${counted(nodes, "conflict")}, to settle under Review.`,
  finish_held_by_skips: ({ nodes }) => `The finish waits for ${counted(nodes, "skipped item")}. Whoever skipped one is offered it again at the end of their queue.`,
  finish_needs_everything: ({ errors }) => `This target allows ${counted(errors, "error")}, and people will have to label nearly every item to show that it is met. Allow more errors to need fewer labels.`,
  finish_people_disagree: ({ share, nodes }) => `Two people disagree on ${percent(share)} of ${items(nodes)}, so one alone errs more often than you allow. Sharpen the guidelines, merge classes that are confused, or allow more errors.`,
  finish_slowed_by_skips: ({ nodes }) => `Each skipped item counts as an error, so fewer labels are needed if someone labels those. They number ${count(nodes)}.`,
  finish_waits_for_held: ({ nodes }) => `The finish waits for ${items(nodes)} that someone holds. You can free them under Team.`,
  first_row_taken_as_edge: firstRowAsLink,
  first_row_unknown: ({ place }) => `${place} may name the columns, or be a link. Say which in “${NAMES.header}”, under “Reading options”.`,
  job_out_of_time: tooLong,
  label_column_hidden: ({ column, filled }) => `“${column}” has ${counted(filled, "label")}. It is hidden from annotators. To store them, press “Use as labels” under Data.`,
  llm_abstains: ({ nodes }) => `The model named no class for ${items(nodes)}. A few of people's labels as examples, or a larger model, should help.`,
  llm_left_nodes: ({ nodes }) => `The model's server gave no answer for ${items(nodes)}. Ask again to retry.`,
  llm_needs_classes: () => "A language model needs classes to choose from. Add them under Classes first.",
  llm_run_under_way: () => "That model is still being asked about this project. Wait for it, or cancel it.",
  no_classes_yet: () => "This project has no classes yet. Add them under Classes first.",
  not_found: ({ resource }) => `There is no such ${resource === "graph" ? "project" : resource}. It may have been deleted.`,
  pandas_header_taken_as_edge: firstRowAsLink,
  picks_skipped_before: ({ nodes }) => `The items ${quoted(nodes)} were skipped before. The queue never gives anyone an item that they skipped.`,
  placeholders_left_out: ({ labels, ...rest }) => `${quoted(labels)} was taken for no label in ${counted(rest.count, "row")}. If it is a class, tick “${NAMES.verbatim}”.`,
  processes_busy: () => "The service is busy with other work.",
  promise_weakened: ({ nodes }) => `People have since labelled or erased ${items(nodes)}. The errors may all lie among the others, so the promise is now weaker than you asked for.`,
  promise_withdrawn: ({ nodes }) => `People have contradicted ${counted(nodes, "accepted prediction")}, which refutes the promise.`,
  request_out_of_time: tooLong,
  run_not_portable: () => "This run can predict only the items of its project. Train a new one.",
  table_of_other_nodes: ({ file, ids, graph_ids }) => `${file} has no row for any item of the links. Its ids are ${quoted(ids)}, and theirs are ${quoted(graph_ids)}. Ids must match exactly, so check “${NAMES.id_column}”.`,
  tasks_not_in_export: ({ votes }) => `Kept, though this export does not list their tasks: ${counted(votes, "stored vote")}. If those tasks were deleted, retract the votes.`,
  texts_became_tf_idf: () => `The texts are compared by their exact words. With a “${NAMES.encoder}”, chosen at the upload, the same labels usually get many more right.`,
  too_few_classes: () => "A model needs labels of at least two classes. Label more items first.",
  too_little_overlap: ({ annotators, total, fewest }) => `Too few items are shared to judge ${count(annotators)} of ${counted(total, "annotator")}: each needs ${fewest}. Shared items come from “${NAMES.overlap}”, below.`,
  two_annotators: ({ fewest }) => `Two annotators alone cannot be told apart. It takes a third, or your rulings on ${fewest} of their items.`,
});

/** Users' text in quotes, which stays as it is; a field's name in backticks; or the API's word for an item. */
const MARKED = /(?<![\w)])'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(\w+)`|\b([Aa] )?node(s?)\b/g;

/** The page's sentence for this code, or else the service's in the page's words. */
export function worded(sentence, coded) {
  if (Object.hasOwn(SENTENCES, coded?.code)) return SENTENCES[coded.code](coded.values);
  const mayBeUsers = JSON.stringify(Object.values(coded?.values ?? {})).includes("node"); // As in a file's name.
  return sentence.replace(MARKED, (all, field, article, plural) => {
    if (field) return `“${Object.hasOwn(NAMES, field) ? NAMES[field] : field.replaceAll("_", " ")}”`;
    return plural === undefined || mayBeUsers ? all : `${article ? `${article[0]}n ` : ""}item${plural}`;
  });
}

/** Of any answer that has `warnings`. */
export const warningsOf = ({ warnings, warning_codes: codes }) => warnings.map((one, at) => worded(one, codes[at]));
/** Of a job or a preview. */
export const errorOf = ({ error, error_code: coded }) => error && worded(error, coded);
