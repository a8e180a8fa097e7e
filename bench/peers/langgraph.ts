import { equal } from "node:assert/strict";
import { Annotation, Command, END, interrupt, isInterrupted, START, StateGraph } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import type { Payment } from "../actions.js";
import { needsApproval, report, runCounter } from "./workloads.js";

const checkpointer = PostgresSaver.fromConnString(process.env.DATABASE_URL ?? "");
await checkpointer.setup();

const graph = new StateGraph(Annotation.Root({ asked: Annotation<Payment>, result: Annotation<string> }))
  .addNode("pay", ({ asked }) => {
    if (needsApproval(asked) && interrupt(asked.action) !== "approve") return { result: "refused" };
    runCounter.run(asked.id);
    return { result: "paid" };
  })
  .addEdge(START, "pay")
  .addEdge("pay", END)
  .compile({ checkpointer });

function thread({ id }: Payment): { configurable: { thread_id: string }; durability: "sync" } {
  return { configurable: { thread_id: id }, durability: "sync" };
}

await report({
  async call(asked): Promise<void> {
    equal((await graph.invoke({ asked }, thread(asked))).result, "paid");
  },
  async approval(asked): Promise<void> {
    equal(isInterrupted(await graph.invoke({ asked }, thread(asked))), true);
    equal((await graph.invoke(new Command({ resume: "approve" }), thread(asked))).result, "paid");
  },
});
await checkpointer.end();
