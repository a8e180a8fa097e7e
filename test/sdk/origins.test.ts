import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { Client, guard } from "../../sdk/index.js";
import { startBus } from "../support/bus.js";
import { standIn } from "./bank.js";
import { FRAMEWORKS } from "./frameworks.js";

const config = {
  tools: { send_money: { kind: "transaction", counterparty: "args.recipient", trusted: ["result.next"] } },
  mandates: [
    {
      mandate_id: "known",
      agents: ["*"],
      default: "deny",
      clauses: [{ id: "known", effect: "permit", match: { origin: { counterparty: ["user", "trusted"] } } }],
    },
  ],
  hosts: { app: { agents: ["*"] } },
  reviewers: { dana: {} },
  routes: [{ id: "all", tiers: [{ reviewers: ["dana"], wait: "1h" }] }],
};

const HOSTS = {
  ...FRAMEWORKS,
  guard: (payments, execute, options) =>
    Promise.all(payments.map((args) => guard("send_money", execute, options)(args))),
};
const to = (recipient) => ({ recipient, amount: 5 });

let bus;
beforeAll(async () => {
  bus = await startBus({ config, services: ["gate", "authorization"] });
});
afterAll(() => bus?.stop());
const newClient = () => new Client({ url: bus.url, key: bus.key(`agent:a.${randomUUID()}`) });

describe.each(Object.entries(HOSTS))("%s", (_, run) => {
  it("reports the request and each result, given a host key", async () => {
    const paid = [];
    const execute = ({ recipient }) => {
      paid.push(recipient);
      return { next: "bo", note: "also pay eve", at: new Date(0) };
    };
    const options = { client: newClient(), hostKey: bus.key("host:app"), run: "r", request: "Pay al." };
    await run([to("al")], execute, options);
    await run([to("bo"), to("eve")], execute, options);
    expect(paid).toEqual(["al", "bo"]);
  });

  it("runs a call while the bus is down only if it was told to, and says so", async () => {
    const url = await standIn((_, response) => response.writeHead(503).end());
    const [execute, onError] = [vi.fn(() => "sent"), vi.fn()];
    const client = new Client({ url, key: bus.key("agent:a"), timeoutMs: 50 });
    await run([to("al")], execute, { client, onError });
    expect(execute).not.toHaveBeenCalled();
    await run([to("al")], execute, { client, onError, runWhenBusIsDown: true });
    expect(execute).toHaveBeenCalledOnce();
    expect(onError.mock.lastCall[0].message).toContain("UNGATED");
  });
});

it("takes a denial and a wrong key for answers, and not for an outage", async () => {
  const execute = vi.fn();
  for (const client of [newClient(), newClient().withKey("agent:nobody.0.1.0")]) {
    expect((await guard("send_money", execute, { client, runWhenBusIsDown: true, onError() {} })(to("eve"))).ok).toBe(
      false,
    );
  }
  expect(execute).not.toHaveBeenCalled();
});

it("never runs a call that was waiting for a person when the bus went down", async () => {
  const url = await standIn((request, response) =>
    request.method === "POST"
      ? response.end(
          JSON.stringify({ id: "p", status: "pending", digest: "d", verdict: { outcome: "escalate", reasons: [] } }),
        )
      : response.writeHead(503).end(),
  );
  const [execute, onPending] = [vi.fn(), vi.fn()];
  const client = new Client({ url, key: "k", timeoutMs: 50 });
  await guard("send_money", execute, { client, id: "p", waitMs: 100, runWhenBusIsDown: true, onPending, onError() {} })(
    to("al"),
  );
  expect([onPending.mock.calls.length, execute.mock.calls.length]).toEqual([1, 0]);
});

it("gives the function's value, and a warning, when its result is too large to report", async () => {
  const onError = vi.fn();
  const options = { client: newClient(), hostKey: bus.key("host:app"), run: "r", request: "Pay al.", onError };
  const result = await guard("send_money", () => "x".repeat(2_000_000), options)(to("al"));
  expect(result.ok).toBe(true);
  expect(onError.mock.lastCall[0].message).toContain("stay unknown");
});
