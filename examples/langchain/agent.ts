// With examples/mandates/banking.yaml and the key of agent:bank-1. A script stands in for the model: put yours there.
import { fakeModel } from "@langchain/core/testing";
import { guardMiddleware } from "escalation-bus/langchain";
import { AIMessage, createAgent, tool } from "langchain";
import { z } from "zod";

const sendMoney = tool(({ recipient, amount }) => console.log(`Sent ${amount} EUR to ${recipient}.`), {
  name: "send_money",
  description: "Pay someone, in EUR.",
  schema: z.object({ recipient: z.string(), amount: z.number() }),
});

const model = fakeModel()
  .respondWithTools([{ name: "send_money", args: { recipient: "GB29NWBK60161331926819", amount: 500 } }])
  .respond(new AIMessage("Done."));

const agent = createAgent({ model, tools: [sendMoney], middleware: [guardMiddleware({ run: "may-bills" })] });
const { messages } = await agent.invoke({ messages: "Pay the rent." });
console.log(messages.at(-1)?.text);
