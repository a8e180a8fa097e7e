"""With examples/mandates/banking.yaml and the key of agent:bank-1. The second payment waits for dana."""

import uuid

from bus import NotRun, call, run_decided


def send_money(recipient: str, amount: float) -> str:
    return f"Sent {amount} EUR to {recipient}."


for amount in (40, 500):
    action = {"tool": "send_money", "arguments": {"recipient": "GB29NWBK60161331926819", "amount": amount}}
    try:
        state = call("POST", "/v1/proposals", {"id": str(uuid.uuid4()), "action": action})
        print(run_decided(state, action, send_money))
    except NotRun as refusal:
        print(refusal)
