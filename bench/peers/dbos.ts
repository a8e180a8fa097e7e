import { equal } from "node:assert/strict";
import { DBOS } from "@dbos-inc/dbos-sdk";
import type { Payment } from "../actions.js";
import { needsApproval, report, runCounter } from "./workloads.js";

const pay = DBOS.registerWorkflow(
  async (asked: Payment): Promise<string> => {
    if (needsApproval(asked) && (await DBOS.recv("decision", 60)) !== "approve") return "refused";
    await DBOS.runStep(async () => runCounter.run(asked.id), { name: "send_money" });
    return "paid";
  },
  { name: "pay" },
);

DBOS.setConfig({ name: "bench", systemDatabaseUrl: process.env.DATABASE_URL, logLevel: "error" });
await DBOS.launch();
await report({
  async call(asked): Promise<void> {
    equal(await DBOS.withNextWorkflowID(asked.id, () => pay(asked)), "paid");
  },
  async approval(asked): Promise<void> {
    const handle = await DBOS.startWorkflow(pay, { workflowID: asked.id })(asked);
    await DBOS.send(asked.id, "approve", "decision");
    equal(await handle.getResult(), "paid");
  },
});
await DBOS.shutdown();
