// With examples/mandates/cloud.yaml and the key of agent:worker-1. Plain functions stand in for the three models.
import { ladder } from "escalation-bus";

const firstWords = (count: number) => (text: string) => text.split(" ").slice(0, count).join(" ");

const summarize = ladder({
  level: "L1",
  budget: { attempts: 10, workMs: 60_000 },
  rungs: [
    { worker: "small-local", tier: "local", stallMs: 5000, work: firstWords(12) },
    { worker: "splitter", tier: "local", decomposes: true, timeoutMs: 20_000, work: firstWords(6) },
    { worker: "big-cloud", tier: "cloud", work: firstWords(3) },
  ],
  verify: (summary) => summary.length <= 30 || "longer than 30 characters",
});

const units = {
  greeting: "Thanks, all is well",
  invoice: "The bill for May is late and must be paid by Friday",
  contract: "Supplier terminates agreement following repeated unresolved delivery failures",
};
for (const [unit, text] of Object.entries(units)) {
  const result = await summarize(unit, text, { value: "must_have" });
  console.log(`${unit}: ${result.ok ? result.worker : result.message}`);
}
