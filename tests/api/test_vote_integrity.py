"""No sequence of uploads, PATCHes, downloads and re-uploads moves a vote, or makes one of a prediction.

A person's label here is the text that they saw, and a model's is always `guess`.
"""

import random
from itertools import count

import pandas as pd
import pytest

STEPS = 40


class Project:
    """A team that sends files to and fro, however old they are. The service may refuse any of them."""

    def __init__(self, api, seed):
        self.api, self.random, self.numbers = api, random.Random(seed), count()
        self.first_column = ["id", "No.", "", "email"][seed % 4]
        self.sheet, self.saved, self.log = [], [], []
        self.create(self.written(self.new_rows(6)), {"label_column": "topic"})

    def text(self):
        return f"parcel {self.random.choice([0, next(self.numbers), next(self.numbers)])}"

    def new_rows(self, size):
        rows = [[f"t{next(self.numbers)}", self.text(), ""] for _ in range(size)]
        rows[0][2] = rows[0][1]
        self.sheet += rows
        return rows

    def written(self, rows):
        frame = pd.DataFrame(rows, columns=[self.first_column, "text", "topic"])
        if self.first_column != "id":
            numbers = range(1, len(rows) + 1)
            frame[self.first_column] = [
                f"{at}@example.org" if self.first_column == "email" else at for at in numbers
            ]
        self.saved.append(("sheet", frame.to_csv(index=False)))
        return self.saved[-1][1]

    def send(self, line, **options):
        response = self.api.request(*line.split(), **options)
        self.log.append((line, options, response.status_code))
        assert response.ok or response.status_code in (409, 422), response.text
        return response

    def create(self, nodes, fields):
        made = self.send("POST /graphs", files={"nodes": nodes}, data={"text_column": "text", **fields})
        assert made.ok, made.text
        self.path = made.headers["Location"]
        # The ids in earlier files are those of another graph.
        self.saved = [(kind, file) for kind, file in self.saved if file is nodes]

    def patch(self, nodes, **fields):
        fields["annotator"] = self.random.choice([None, "ann", "bo"])
        self.send(f"PATCH {self.path}", files={"nodes": nodes}, data=fields)

    def texts(self):
        return {node["id"]: node["data"]["text"] for node in self.api.items(f"{self.path}/nodes")}

    def some_nodes(self):
        return self.random.sample(sorted(self.texts().items()), 2)

    def add_a_sheet(self):
        self.patch(self.written(self.new_rows(3)))

    def send_the_whole_sheet(self):
        self.new_rows(1)
        self.random.shuffle(self.sheet)
        self.sheet[0][2] = self.sheet[0][1]
        self.patch(self.written(self.sheet))

    def correct_texts(self):
        column = "id" if self.first_column == "id" else "node"
        self.patch(f"{column},text\n" + "".join(f"{node},{self.text()}\n" for node, _ in self.some_nodes()))

    def vote(self):
        rows = [{"node": node, "label": text} for node, text in self.some_nodes()]
        self.send(
            f"POST {self.path}/labels", json={"labels": rows, "annotator": self.random.choice(["ann", "cy"])}
        )

    def guess(self):
        rows = [{"node": node, "label": "guess"} for node, _ in self.some_nodes()]
        self.send(f"POST {self.path}/labels", json={"labels": rows, "source": "model"})

    def download(self):
        kind, format = self.random.choice(
            [("dataset", form) for form in ("csv", "parquet", "xlsx")] + [("labels", "csv")]
        )
        self.saved.append((kind, self.api.get(f"{self.path}/{kind}", params={"format": format}).content))

    def send_a_file_as_labels(self):
        _, file = self.random.choice(self.saved)
        self.send(
            f"POST {self.path}/labels",
            files={"file": file},
            data={"annotator": self.random.choice([None, "di"])},
        )

    def send_a_file_as_nodes(self):
        kind, file = self.random.choice([saved for saved in self.saved if saved[0] != "labels"])
        fields = {"label_column": "label" if kind == "dataset" else "topic"}
        if self.random.random() < 0.15:
            self.create(file, fields)
        else:
            self.patch(file, **fields)

    def wrong_votes(self):
        texts = self.texts()
        return [
            (row["node"], texts[row["node"]], vote)
            for row in self.api.items(f"{self.path}/labels")
            for vote in row["votes"]
            if "source" not in vote
            and (
                vote["label"] == "guess" or not (vote.get("outdated") or vote["label"] == texts[row["node"]])
            )
        ]


@pytest.mark.parametrize("seed", range(8))
def test_a_persons_vote_stays_on_the_text_that_they_saw(api, seed):
    project = Project(api, seed)
    steps = [
        project.add_a_sheet,
        project.send_the_whole_sheet,
        project.correct_texts,
        project.vote,
        project.guess,
    ]
    steps += [project.download, project.send_a_file_as_labels, project.send_a_file_as_nodes] * 2
    for step in project.random.choices(steps, k=STEPS):
        step()
        assert project.wrong_votes() == [], project.log[-1]
    assert sum(status < 300 for *_, status in project.log) > len(project.log) / 2
