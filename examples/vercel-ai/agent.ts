// With examples/mandates/banking.yaml and the key of agent:bank-1. A script stands in for the model: put yours there.
import { generateText, stepCountIs, tool } from "ai";
import { guardTools } from "escalation-bus/vercel-ai";
import { z } from "zod";
import { scriptedModel } from "./scripted-model.js";

const tools = {
  send_money: tool({
    description: "Pay someone, in EUR.",
    inputSchema: z.object({ recipient: z.string(), amount: z.number() }),
    execute: ({ recipient, amount }) => console.log(`Sent ${amount} EUR to ${recipient}.`),
  }),
};

const { text } = await generateText({
  model: scriptedModel([{ name: "send_money", args: { recipient: "GB29NWBK60161331926819", amount: 500 } }]),
  tools: guardTools(tools, { run: "may-bills" }),
  stopWhen: stepCountIs(5),
  prompt: "Pay the rent.",
});
console.log(text);
