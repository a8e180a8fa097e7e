// With examples/mandates/banking.yaml and the key of agent:bank-1. A script stands in for the model: put yours there.
import { Agent, Runner, tool } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { guardAgent } from "escalation-bus/openai-agents";
import { z } from "zod";

const sendMoney = tool({
  name: "send_money",
  description: "Pay someone, in EUR.",
  parameters: z.object({ recipient: z.string(), amount: z.number() }),
  execute: ({ recipient, amount }) => console.log(`Sent ${amount} EUR to ${recipient}.`),
});

const model = new ScriptedModel([
  [functionCall("send_money", { recipient: "GB29NWBK60161331926819", amount: 500 }, { callId: "1" })],
  [assistantMessage("Done.")],
]);

const agent = guardAgent(new Agent({ name: "Banker", model, tools: [sendMoney] }), { run: "may-bills" });
const result = await new Runner({ tracingDisabled: true }).run(agent, "Pay the rent.");
console.log(result.finalOutput);
