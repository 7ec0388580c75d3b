"""Finding out early whether a team agrees well enough for a finish's target."""

from scipy import special

from labelcover.messages import Message
from labelcover.project.votes import team
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.finish.goal import Goal

FEWEST, MOST = 30, 100
"""Second votes. Only a team that disagrees on more than `max_error` of the first is asked for more."""
LEVEL = 0.1


def owed(work: UnitOfWork, graph_id: str, goal: Goal) -> int:
    """Count the second votes that are still needed to tell."""
    nodes, differing = team.pairs(work, graph_id)
    return max(0, (MOST if differing > goal.max_error * nodes else FEWEST) - nodes)


def warnings(work: UnitOfWork, graph_id: str, goal: Goal) -> list[Message]:
    """Of two people who disagree, one is wrong. So each errs on half of that share at least."""
    nodes, differing = team.pairs(work, graph_id)
    if differing and special.betaincinv(differing, nodes - differing + 1, LEVEL) / 2 > goal.max_error:
        return [Message("finish_people_disagree", share=differing / nodes, nodes=nodes)]
    return []
