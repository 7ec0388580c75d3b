"""An acceptance's outcome, in words."""

from typing import Any

from labelcover.labels.judging import RULE
from labelcover.messages import quoted
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.items.tables import GraphRow
from labelcover.selection.finish.report import percent


def sentence(row: AcceptanceRow, graph: GraphRow, shown: dict[str, Any], most_errors: int) -> str:
    """`shown` is the acceptance as the API gives it, and `most_errors` is what its audit bounded them by."""
    target = row.target
    sure, rate = f"{100 * target.confidence:g}%", percent(max(target.max_error, shown["error_bound"]))
    if shown["withdrawn"]:
        return (
            f"The promise is withdrawn, and nothing is accepted: people have contradicted "
            f"{shown['contradicted']:,} of the predictions, where the audit allowed for {most_errors:,}. "
            "Train again, and start another acceptance."
        )
    if shown["missed_classes"]:
        return (
            f"Nothing is accepted: the audit shows that the run misses most of "
            f"{quoted(shown['missed_classes'])}. Have the queue find more of each, and train again."
        )
    if not shown["accepted"]:
        return (
            f"Nothing is accepted: the audit found {shown['errors']:,} errors in {shown['audit_size']:,} "
            f"labels, too many to show {rate} with {sure} confidence. It would help to label more and train "
            "again, to review the labels, to audit more, or to allow more errors."
        )
    claim = (
        f"at most {rate} of them are wrong"
        if target.scope == "accepted"
        else f"at most {rate} of the whole data set's {shown['total']:,} labels are wrong once people have "
        f"labelled the other {shown['remaining']:,}, counting people's own labels as right"
    )
    others = (
        f"; this is one of {graph.tries:,} tries on this graph, and the chance that any of them is broken is "
        f"up to {percent(min(1, graph.risk))}"
    )
    return (
        f"{shown['accepted']:,} predictions are accepted, and with {sure} confidence {claim}, measured "
        f"against the people who labelled the audit of {shown['audit_size']:,}{others * (graph.tries > 1)}. "
        + RULE
        + " It was reopened by later changes." * bool(shown["reopened"])
    )
