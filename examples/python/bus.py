"""The bus's HTTP API, with the standard library alone. It reads ESCBUS_URL and ESCBUS_KEY."""

import json
import os
import time
import uuid
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

URL = os.environ.get("ESCBUS_URL", "http://127.0.0.1:7420").rstrip("/")
KEY = os.environ.get("ESCBUS_KEY", "").strip()
TRIES = 4


class NotRun(Exception):
    """The action did not happen. The text says why, and is fit to show a model."""


def call(method: str, path: str, body: dict | None = None) -> dict:
    """Every request here is safe to repeat with the same body."""
    data = None if body is None else json.dumps(body, allow_nan=False).encode()
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    for _ in range(TRIES):
        try:
            with urlopen(Request(URL + path, data, headers, method=method), timeout=45) as response:
                return json.load(response)
        except HTTPError as error:
            fault = f"the bus answered {error.code}: {error.read().decode()}"
            if error.code not in (429, 502, 503, 504):
                break
        except OSError as error:
            fault = f"no bus answers at {URL}: {error}"
        time.sleep(1)
    raise NotRun(f"NOT carried out: {fault}")


def run_granted(grant: str, action: dict, tool):
    """Redeems the grant, runs the tool with the action's arguments, and reports how it went."""
    redemption = call("POST", "/v1/grants/redeem", {"grant": grant, "action": action, "attempt": str(uuid.uuid4())})
    outcome_path = f"/v1/grants/{redemption['grant_id']}/outcome"
    result = "unknown"  # An exception does not show that nothing happened.
    try:
        value = tool(**action["arguments"])
        result = "succeeded"
        return value
    finally:
        try:
            call("POST", outcome_path, {"result": result})
        except NotRun as error:
            raise RuntimeError(f"The action ran ({result}), but its outcome was not recorded.") from error


def run_decided(state: dict, action: dict, tool):
    """Waits for the proposal's end, and runs what it allows: the narrower action, if a reviewer chose one."""
    if "duplicate_of" in state:
        state = call("GET", f"/v1/proposals/{quote(state['duplicate_of'], safe='')}")
    while state["status"] == "pending":
        state = call("GET", f"/v1/proposals/{quote(state['id'], safe='')}?wait=30")
    decision = state.get("decision", {})
    if state["status"] not in ("permitted", "approved", "narrowed"):
        why = decision.get("comment") or " ".join(reason["message"] for reason in state["verdict"]["reasons"])
        raise NotRun(f"NOT carried out ({state['status']}): {why}")
    return run_granted(state["grant"], decision.get("action", action), tool)
