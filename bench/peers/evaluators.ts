// 100 rules, each of a tool's name and an amount limit, of which the last matches. Both are parsed once, beforehand.
import { equal } from "node:assert/strict";
import cedar from "@cedar-policy/cedar-wasm/nodejs";
import { PolicyEngine } from "@microsoft/agent-governance-sdk";
import { callsPerSecond } from "../load.js";

const tools = Array.from({ length: 100 }, (_, n) => `tool_${n}`);
const last = tools.at(-1) as string;

const engine = new PolicyEngine();
engine.loadPolicy({
  name: "bench",
  agents: ["*"],
  default_action: "deny",
  rules: tools.map((name) => ({ name, condition: `tool == '${name}' and amount <= 100`, ruleAction: "allow" })),
});

const rules = tools.map(
  (name) => `permit (principal, action == Action::"${name}", resource) when { context.amount <= 100 };`,
);
equal(cedar.preparsePolicySet("bench", { staticPolicies: rules.join("\n") }).type, "success");

const permits: Record<string, (amount: number) => boolean> = {
  governance: (amount) => engine.evaluatePolicy("agent-1", { tool: last, amount }).allowed,
  cedar(amount): boolean {
    const answer = cedar.statefulIsAuthorized({
      principal: { type: "Agent", id: "agent-1" },
      action: { type: "Action", id: last },
      resource: { type: "Account", id: "account-1" },
      context: { amount },
      preparsedPolicySetId: "bench",
      entities: [],
    });
    return answer.type === "success" && answer.response.decision === "allow";
  },
};

const speeds = Object.entries(permits).map(([name, permit]) => {
  equal(permit(500), false);
  return [name, { perSecond: callsPerSecond(() => permit(25), Number(process.argv[2])) }];
});
console.log(JSON.stringify(Object.fromEntries(speeds)));
