// With examples/mandates/banking.yaml and the key of agent:bank-1. A script stands in for the model: put yours there.
import { AIMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { tool } from "@langchain/core/tools";
import {
  Command,
  INTERRUPT,
  isInterrupted,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { toolsCondition } from "@langchain/langgraph/prebuilt";
import { Client } from "escalation-bus";
import { GuardedToolNode, type PendingApproval } from "escalation-bus/langgraph";
import { z } from "zod";

const sendMoney = tool(({ recipient, amount }) => console.log(`Sent ${amount} EUR to ${recipient}.`), {
  name: "send_money",
  description: "Pay someone, in EUR.",
  schema: z.object({ recipient: z.string(), amount: z.number() }),
});

const model = fakeModel()
  .respondWithTools([{ name: "send_money", args: { recipient: "GB29NWBK60161331926819", amount: 500 } }])
  .respond(new AIMessage("Done."));

const graph = new StateGraph(MessagesAnnotation)
  .addNode("model", async ({ messages }) => ({ messages: await model.invoke(messages) }))
  .addNode("tools", new GuardedToolNode([sendMoney], { interrupt: true }))
  .addEdge(START, "model")
  .addConditionalEdges("model", toolsCondition)
  .addEdge("tools", "model")
  .compile({ checkpointer: new MemorySaver() });

const thread = { configurable: { thread_id: "may-bills" } };
let state = await graph.invoke({ messages: "Pay the rent." }, thread);
// With a checkpointer that is stored, this loop can be another process's, on another day.
while (isInterrupted<PendingApproval>(state)) {
  const { id, value } = state[INTERRUPT][0] ?? {};
  if (!id || !value) break;
  await new Client().wait(value.proposal_id);
  state = await graph.invoke(new Command({ resume: { [id]: true } }), thread);
}
console.log(state.messages.at(-1)?.text);
