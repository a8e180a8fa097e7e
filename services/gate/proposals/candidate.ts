import type { Policy } from "../../../policy/compile.js";
import { digestOf, proposalDigest } from "../../../policy/digest.js";
import { type Judgement, judge } from "../../../policy/judge.js";
import { maskSecrets } from "../../../policy/masking.js";
import type { Facts } from "../../../schemas/evidence.js";
import type { Proposal } from "../../../schemas/proposal.js";
import type { FindSource } from "../evidence/store.js";
import type { Subject } from "../history/entry.js";
import { type Lookup, lookupOf } from "../history/rules.js";
import { subjectOf } from "../history/subject.js";
import { type Allowance, allowancesOf } from "../limits/rules.js";

export interface Submission {
  agent: string;
  proposal: Proposal;
  via: "http" | "bus";
  traceparent?: string;
}

/** A proposal that the mandate has judged, and that limits and history have yet to. From here on its secrets are masked. */
export interface Candidate extends Submission {
  id: string;
  digest: string;
  content: string;
  facts?: Facts;
  judgement: Judgement;
  subject: Subject;
  /** Absent after a deny, which is final. */
  lookup?: Lookup;
  allowances: Allowance[];
}

export function toCandidate(
  policy: Policy,
  submission: Submission,
  { facts, findSource }: { facts?: Facts; findSource: FindSource },
  now: Date,
): Candidate {
  const { agent, proposal: given } = submission;
  const judgement = judge(policy, { agent, proposal: given, facts, findSource, now });
  const { verdict, mandate } = judgement;
  const digest = proposalDigest(agent, given);
  const { action: _, ...beside } = given;
  const proposal = maskSecrets(policy, given);
  const subject = subjectOf(agent, proposal, digest, verdict);
  return {
    agent,
    via: submission.via,
    traceparent: submission.traceparent,
    proposal,
    id: proposal.id,
    digest,
    content: digestOf([digest, beside]),
    facts,
    judgement,
    subject,
    lookup: verdict.outcome === "deny" ? undefined : lookupOf(subject, mandate?.sharedHistory ?? false),
    allowances: allowancesOf(policy, agent, judgement),
  };
}
