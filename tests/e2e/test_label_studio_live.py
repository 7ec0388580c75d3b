"""Against a real Label Studio on loopback. Set LABELCOVER_TEST_LABEL_STUDIO to its `label-studio` program."""

import ipaddress
import os
import secrets

import pytest

from tests.backends import answers, free_port
from tests.harness import Client, Command, until
from tests.samples import FIXTURES, communities

PROGRAM = os.environ.get("LABELCOVER_TEST_LABEL_STUDIO")
pytestmark = pytest.mark.skipif(not PROGRAM, reason="opt-in: needs LABELCOVER_TEST_LABEL_STUDIO")


@pytest.fixture
def studio(tmp_path):
    port, token = free_port(), secrets.token_hex(20)
    url = f"http://127.0.0.1:{port}"
    not_loopback = ipaddress.ip_network("0.0.0.0/0").address_exclude(ipaddress.ip_network("127.0.0.0/8"))
    environment = {
        "LABEL_STUDIO_BASE_DATA_DIR": str(tmp_path / "studio"),
        # It makes no calls out, and may reach loopback alone.
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "FEATURE_FLAGS_OFFLINE": "true",
        "USE_DEFAULT_BANNED_SUBNETS": "false",
        "USER_ADDITIONAL_BANNED_SUBNETS": ",".join([*map(str, not_loopback), "::/0"]),
    }
    arguments = ["start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port), "--host", url]
    arguments += ["--username", "lead@example.com", "--password", secrets.token_hex(8)]
    arguments += ["--user-token", token, "--enable-legacy-api-token"]
    with Command(tmp_path, *arguments, program=[PROGRAM], environment=environment):
        until(lambda: answers(port), 600)
        client = Client(url)
        client.token, client.headers["Authorization"] = token, f"Token {token}"
        yield client


def test_tasks_votes_training_and_predictions(api, server, studio):
    files, truth = communities()
    graph = api.ok("POST /graphs", files=files)["id"]
    backend = f"{server.url}/graphs/{graph}/label-studio"
    config = (FIXTURES / "label-studio" / "label-config.xml").read_text()
    project = studio.ok("POST /api/projects", json={"title": "tickets", "label_config": config})["id"]
    hook = {"url": f"{backend}/webhook", "headers": {"Authorization": f"Bearer {api.key}"}}
    studio.ok("POST /api/webhooks/", json={"project": project, "send_for_all_actions": True, **hook})
    auth = {"auth_method": "BASIC_AUTH", "basic_auth_user": "labelcover", "basic_auth_pass": api.key}
    model = studio.ok(
        "POST /api/ml/", json={"project": project, "title": "labelcover", "url": backend, **auth}
    )

    def import_picks(k):
        picks = api.ok("POST /recommend", json={"graph_id": graph, "k": k, "reserve": 600})
        tasks = api.ok(f"GET /recommendations/{picks['id']}?format=label-studio")
        ids = studio.ok(f"POST /api/projects/{project}/import?return_task_ids=true", json=tasks)["task_ids"]
        return dict(zip((pick["id"] for pick in picks["nodes"]), ids, strict=True))

    def annotation(label):
        value = {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": [label]}}
        return {"result": [value], "lead_time": 2.5}

    def labels():
        return {
            item["node"]: item["label"] or item["status"] for item in api.items(f"/graphs/{graph}/labels")
        }

    tasks = import_picks(12)
    first, corrected, *rest, skipped, untouched = tasks
    assert studio.ok(f"GET /api/projects/{project}/next/")["data"]["node_id"] == first
    made = {
        node: studio.ok(f"POST /api/tasks/{tasks[node]}/annotations/", json=annotation(label))["id"]
        for node, label in ({node: truth[node] for node in (first, *rest)} | {corrected: "wrong"}).items()
    }
    studio.ok(f"PATCH /api/annotations/{made[corrected]}/", json=annotation(truth[corrected]))
    studio.ok(f"DELETE /api/annotations/{made[first]}/")
    studio.ok(f"POST /api/tasks/{tasks[skipped]}/annotations/", json={"result": [], "was_cancelled": True})
    expected = {node: truth[node] for node in (corrected, *rest)} | {skipped: "skipped"}
    assert until(lambda: labels() == expected, 20)
    for kind in ("JSON", "JSON_MIN", "CSV"):
        export = studio.get(f"/api/projects/{project}/export?exportType={kind}").content
        stored = api.ok(f"POST /graphs/{graph}/labels", files={"file": export})
        assert (stored["added"], stored["changed"], stored["removed"], labels()) == (0, 0, 0, expected)

    studio.ok(f"POST /api/ml/{model['id']}/train", json={})
    run = api.wait(f"/runs/{until(lambda: api.items('/runs'), 20)[0]['id']}")
    assert run["status"] == "succeeded"

    def shown(task):
        return [(one["model_version"], one["result"][0]["value"]["choices"]) for one in task["predictions"]]

    def ours(node):
        [row] = api.items(f"/runs/{run['id']}/predictions", node=node)
        return [(f"labelcover-{run['id']}", [row["label"]])]

    # From the backend, on a task that was imported before there was a model; and with an imported task.
    action = {"selectedItems": {"all": False, "included": [tasks[untouched]]}}
    studio.ok(f"POST /api/dm/actions?id=retrieve_tasks_predictions&project={project}", json=action)
    assert shown(studio.ok(f"GET /api/tasks/{tasks[untouched]}/")) == ours(untouched)
    [(node, task)] = import_picks(1).items()
    assert shown(studio.ok(f"GET /api/tasks/{task}/")) == ours(node)
    up_next = studio.ok(f"GET /api/projects/{project}/next/")
    assert shown(up_next) == ours(up_next["data"]["node_id"])
    assert studio.token not in server.log
