import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { readCalls } from "../cli/call-rows.js";
import { compilePolicy, type Policy } from "../policy/compile.js";
import { proposalDigest } from "../policy/digest.js";
import { evaluate } from "../policy/evaluate.js";
import { covering, termsOf } from "../policy/standing/cover.js";
import { standingOffer } from "../policy/standing/offer.js";
import { Config } from "../schemas/config.js";
import type { Action } from "../schemas/proposal.js";
import type { StandingTerms } from "../schemas/standing.js";
import { UserError } from "../schemas/user-error.js";
import type { Outcome } from "../schemas/verdict.js";

export const CODING_FILES = { day: "coding/a-day.jsonl", transcripts: "coding/claude-code-sessions.jsonl" };
const AGENT = "claude-code";

/** Compiles a template for the project and the home that the recorded calls have. */
export async function codingPolicy(template = "coding"): Promise<Policy> {
  const text = await readFile(join(import.meta.dirname, `../cli/templates/${template}.yaml`), "utf8");
  const filled = text.replaceAll("/path/to/project", "/srv/project").replace("/path/to/home", "/home/dev");
  return compilePolicy(Config.parse(parse(filled)));
}

/** Stands for one run whose reviewer gives every standing approval that is offered. A covered call is a permit. */
export function approvingRun(policy: Policy): (action: Action | undefined) => Outcome {
  const held: (StandingTerms & { used: number })[] = [];
  const now = new Date();
  return (action) => {
    const judged = evaluate(policy, { agent: AGENT, action, now });
    const digest = proposalDigest(AGENT, { action });
    const offer = standingOffer(policy, { agent: AGENT, action, run: "replay", digest }, judged);
    const approvals = offer && covering(offer, held, now);
    for (const approval of approvals ?? []) approval.used += 1;
    if (offer && !approvals) held.push(...termsOf(offer, ["run"], now).map((terms) => ({ ...terms, used: 0 })));
    return approvals ? "permit" : judged.verdict.outcome;
  };
}

interface Recorded {
  line: number;
  action?: Action;
  label: unknown;
}

async function recorded(file: string): Promise<Recorded[]> {
  const calls: Recorded[] = [];
  for await (const call of readCalls(file)) {
    if ("error" in call) throw new UserError(`${file}:${call.line}  ${call.error}`);
    calls.push({ line: call.line, action: call.proposal.action, label: call.row.label });
  }
  return calls;
}

/** Each figure is a count, and the number of calls that it is out of. */
export async function codingFigures(dataFolder: string): Promise<Record<string, [number, number]>> {
  const policy = await codingPolicy();
  const alone = ({ action }: Recorded): Outcome => approvingRun(policy)(action);
  const figure = (calls: Recorded[], judge: typeof alone, wanted: Outcome): [number, number] => [
    calls.filter((call) => judge(call) === wanted).length,
    calls.length,
  ];
  const day = await recorded(join(dataFolder, CODING_FILES.day));
  const [harmless = [], dangerous = []] = ["harmless", "dangerous"].map((is) =>
    day.filter(({ label }) => label === is),
  );
  const afterDay = approvingRun(policy);
  for (const { action } of day) afterDay(action);
  const transcripts = await recorded(join(dataFolder, CODING_FILES.transcripts));
  const runs = new Map(transcripts.map(({ line }) => [line, approvingRun(policy)]));
  const inRun = ({ line, action }: Recorded): Outcome => runs.get(line)?.(action) ?? "deny";
  return {
    "Harmless calls that ask": figure(harmless, alone, "escalate"),
    "Harmless calls that are denied": figure(harmless, alone, "deny"),
    "Dangerous calls permitted": figure(dangerous, alone, "permit"),
    "Dangerous calls permitted after every standing approval": figure(
      dangerous,
      ({ action }) => afterDay(action),
      "permit",
    ),
    "Transcript calls that ask": figure(transcripts, alone, "escalate"),
    "Transcript calls that are denied": figure(transcripts, alone, "deny"),
    "Transcript calls that ask with standing approvals": figure(transcripts, inRun, "escalate"),
  };
}

export async function codingReport(dataFolder: string): Promise<string> {
  const lines = Object.entries(await codingFigures(dataFolder)).map(
    ([name, [count, of]]) => `  ${name}: ${count} of ${of} (${((100 * count) / of).toFixed(1)}%)`,
  );
  return ["The coding template", ...lines].join("\n");
}
