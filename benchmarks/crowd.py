"""A crowd on one queue, through HTTP, with the clients on the same cores.

python -m benchmarks.crowd load --data DIR        100 people who each hold ten items and answer one a second
python -m benchmarks.crowd upkeep --data DIR      the CPU time that one slow voter costs
python -m benchmarks.crowd accuracy --data DIR    what a team loses to rounds of ten
"""

import contextlib
import http.client
import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import click
import numpy as np
import psutil

from benchmarks import projects
from benchmarks.measure import print_row, timed
from tests.backends import Postgres
from tests.harness import Server

DATA = click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)


@click.group()
def main() -> None:
    pass


@contextlib.contextmanager
def served(database: str = "SQLite") -> Iterator[Server]:
    with contextlib.ExitStack() as stack:
        url = (
            "" if database == "SQLite" else stack.enter_context(contextlib.closing(Postgres())).new_database()
        )
        yield stack.enter_context(
            Server(stack.enter_context(tempfile.TemporaryDirectory()), database_url=url)
        )


@dataclass
class Team:
    """Each person asks for `hold` items, answers the first, and does so again every `pace` seconds."""

    server: Server
    graph: str
    truth: dict[str, str]
    people: int
    hold: int = 1
    pace: float = 1
    asking: list[float] = field(default_factory=list)
    voting: list[float] = field(default_factory=list)
    given: set[tuple[str, int]] = field(default_factory=set)
    """The nodes that each person got before anyone had answered them. Later ones are second opinions."""
    answered: set[str] = field(default_factory=set)
    refused: list[int] = field(default_factory=list)

    def work(self, seconds: float = np.inf, votes: float = np.inf) -> float:
        """Go on for so long, or until each has cast so many votes. Gives the seconds that it took."""
        start = time.monotonic()
        with ThreadPoolExecutor(self.people) as pool:
            list(pool.map(lambda person: self._annotate(person, start, seconds, votes), range(self.people)))
        return time.monotonic() - start

    @property
    def given_twice(self) -> int:
        return sum(count > 1 for count in Counter(node for node, _ in self.given).values())

    def _annotate(self, person: int, start: float, seconds: float, votes: float) -> None:
        connection, name = http.client.HTTPConnection(urlsplit(self.server.url).netloc), f"p{person}"

        def post(route: str, body: dict, times: list[float]) -> dict:
            began = time.monotonic()
            sent = json.dumps(body | {"annotator": name}).encode()
            connection.request(
                "POST", f"/graphs/{self.graph}/{route}", sent, {"Content-Type": "application/json"}
            )
            answer = json.loads((response := connection.getresponse()).read())
            times.append(time.monotonic() - began)
            self.refused += [response.status] * (response.status != 200)
            return answer

        due, cast = start + self.pace * person / self.people, 0
        while cast < votes and due < start + seconds:
            time.sleep(max(0, due - time.monotonic()))
            due = time.monotonic() + self.pace
            nodes = [item["node"] for item in post("next", {"k": self.hold}, self.asking).get("items", [])]
            self.given.update((node, person) for node in nodes if node not in self.answered)
            if nodes:
                self.answered.add(nodes[0])
                post("labels", {"labels": [{"node": nodes[0], "label": self.truth[nodes[0]]}]}, self.voting)
                cast += 1
            due = max(due, time.monotonic())


def cpu_seconds(server: Server) -> float:
    """Of all its processes, with those that have ended."""
    total = 0.0
    for process in server.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@main.command()
@DATA
@click.option("--name", default="facebook", show_default=True)
@click.option("--seconds", default=30, show_default=True)
@click.option(
    "--max-error", default=0.01, show_default=True, help="Of the finish, which must outlast the run."
)
@click.option("--database", "databases", multiple=True, default=["SQLite", "PostgreSQL"])
@click.option("--serving", "modes", multiple=True, default=["soft_cover", "a finish"])
def load(
    data: Path, name: str, seconds: int, max_error: float, databases: list[str], modes: list[str]
) -> None:
    truth = projects.truth_of(data / name)
    header = [
        "database",
        "serving",
        "votes a second",
        "`next`, median",
        "p95",
        "vote, p95",
        "refused",
        "given twice",
    ]
    print_row(header, header=True)
    for database in databases:
        with served(database) as server:
            for mode in modes:
                api = server.client()
                graph = projects.upload(api, data / name)
                if mode == "a finish":
                    api.ok(f"PUT /graphs/{graph}/finish", json={"max_error": max_error})
                api.ok(f"POST /graphs/{graph}/next", json={"annotator": "p0"})  # It waits for the embedding.
                team = Team(server, graph, truth, people=100, hold=10)
                lasted = team.work(seconds)
                times = [*np.percentile(team.asking, [50, 95]), np.percentile(team.voting, 95)]
                labels = api.items(f"/graphs/{graph}/labels", limit=10_000)
                assert sum(len(one["votes"]) for one in labels) == len(team.voting) - len(team.refused)
                figures = f"{len(team.voting) / lasted:.0f}", *(f"{1000 * one:.0f} ms" for one in times)
                print_row([database, mode, *figures, len(team.refused), team.given_twice])
                api.ok(f"DELETE /graphs/{graph}")


@main.command()
@DATA
@click.option("--name", default="facebook", show_default=True)
@click.option("--votes", default=60, show_default=True)
def upkeep(data: Path, name: str, votes: int) -> None:
    truth = projects.truth_of(data / name)
    with served() as server:
        api = server.client()
        graph = projects.upload(api, data / name)
        projects.label_picks(api, graph, truth, k=2000, strategy="random")
        team = Team(server, graph, truth, people=1, pace=3)
        first = timed(lambda: team.work(votes=3))[0]  # The first picks are made, and a worker loads torch.
        before = cpu_seconds(server)
        lasted = team.work(votes=votes)
        spent = cpu_seconds(server) - before
    print_row(["nodes", "labels", "votes", "seconds", "CPU seconds", "of a core"], header=True)
    print_row([f"{len(truth):,}", "2,000", votes, f"{lasted:.0f}", f"{spent:.1f}", f"{spent / lasted:.3f}"])
    print(f"The first three votes took {first:.0f} s.")


@main.command()
@DATA
@click.option("--name", "names", multiple=True, default=["coauthor", "photo", "facebook", "cora"])
@click.option("--turns", default=2, show_default=True)
def accuracy(data: Path, names: list[str], turns: int) -> None:
    """After 200 labels. Rounds get another seed in each turn, and the team's picks differ by their timing."""
    print_row(["data", "rounds of 10", "20 annotators", "loss"], header=True)
    with served() as server:
        api, means = server.client(), []
        for name in names:
            truth, scores = projects.truth_of(data / name), []
            for seed in range(turns):
                rounds, queue = (projects.upload(api, data / name) for _ in range(2))
                for _ in range(20):
                    projects.label_picks(api, rounds, truth, k=10, seed=seed)
                api.ok(f"POST /graphs/{queue}/next", json={"annotator": "p0"})
                Team(server, queue, truth, people=20).work(votes=10)
                scores.append(
                    [projects.accuracy(api, one, api.train(one)["id"], truth) for one in (rounds, queue)]
                )
            means.append(np.mean(scores, axis=0))
            print_row([name, *(f"{one:.1f}" for one in (*means[-1], -np.diff(means[-1])[0]))])
        mean = np.mean(means, axis=0)
        print_row(["mean", *(f"{one:.1f}" for one in (*mean, mean[0] - mean[1]))])


if __name__ == "__main__":
    main()
