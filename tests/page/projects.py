"""Projects for the page to work on, made and read through the API."""

from tests.samples import communities


def notes(api, name="Notes"):
    """A graph of 180 notes with three classes, and the true class of each."""
    files, truth = communities()
    graph = api.ok("POST /graphs", files=files, data={"name": name})["id"]
    api.ok(
        f"PUT /graphs/{graph}/classes", json={"items": [{"name": one} for one in sorted({*truth.values()})]}
    )
    return graph, truth


def invitation(api, graph, annotator):
    made = api.ok(f"POST /graphs/{graph}/invitations", json={"annotator": annotator})
    return f"/invited?token={made['token']}"


def votes(api, graph):
    """What each person says of each node."""
    return {
        (item["node"], vote["annotator"]): (
            vote.get("labels", vote["label"]) if vote["status"] == "labelled" else vote["status"]
        )
        for item in api.items(f"/graphs/{graph}/labels")
        for vote in item["votes"]
    }
