"""n8n's public API, as version 2.41 was seen to behave. The captures are that version's replies."""

import json
from base64 import b64decode, b64encode

from tests.standins.server import Reply, StandIn
from tests.support import ROOT

CAPTURES = ROOT / "tests" / "cases" / "n8n"
WORKFLOW = "8DbBGRVYJpXn4V0J"


def capture(name):
    return json.loads((CAPTURES / f"{name}.json").read_text(encoding="utf-8"))


def workflow(id=WORKFLOW, name="Leads to CRM", **changes):
    return {"id": id, "name": name, "active": True, "nodes": [], "settings": {}, **changes}


def execution(id, at, status="success", **changes):
    return {
        "id": str(id),
        "workflowId": WORKFLOW,
        "mode": "webhook",
        "status": status,
        "startedAt": None if status == "new" else at.isoformat(),
        "stoppedAt": None if status in ("new", "running") else at.isoformat(),
        **changes,
    }


class N8nStandIn(StandIn):
    def __init__(self, token="n8n-key"):
        super().__init__()
        self.token = token
        self.workflows = [workflow()]
        self.executions = {}

    def hold(self, *executions):
        """Add runs, or change those with the same ids."""
        self.executions |= {run["id"]: run for run in executions}

    def answer(self, call):
        if not call.path.startswith("/api/v1/"):
            return Reply("<!DOCTYPE html><html></html>", headers={"Content-Type": "text/html"})
        if call.headers.get("X-N8N-API-KEY") != self.token:
            return Reply({"message": "Unauthorized"}, 401)
        kind, _, id = call.path.removeprefix("/api/v1/").partition("/")
        rows = self.workflows if kind == "workflows" else self._executions(call)
        if id:
            found = next((row for row in rows if row["id"] == id), None)
            return found or Reply({"message": "Not Found"}, 404)
        limit = min(int(call.param("limit", 100)), 250)
        cursor = json.loads(b64decode(call.param("cursor", "e30=")))
        if kind == "workflows":
            offset = cursor.get("offset", 0)
            return _page(rows[offset:], limit, lambda _: {"offset": offset + limit})
        status = call.param("status")
        rows = [
            row
            for row in rows
            if row["workflowId"] == call.param("workflowId", row["workflowId"])
            and (row["status"] == status if status else row["status"] != "running")
            and int(row["id"]) < int(cursor.get("lastId", 10**18))
        ]
        return _page(rows, limit, lambda last: {"lastId": last["id"]})

    def _executions(self, call):
        heavy = () if call.param("includeData") == "true" else ("data", "workflowData")
        rows = sorted(self.executions.values(), key=lambda run: -int(run["id"]))
        return [{key: value for key, value in row.items() if key not in heavy} for row in rows]


def _page(rows, limit, cursor_after):
    more = len(rows) > limit and b64encode(json.dumps(cursor_after(rows[limit - 1])).encode())
    return {"data": rows[:limit], "nextCursor": more.decode() if more else None}
