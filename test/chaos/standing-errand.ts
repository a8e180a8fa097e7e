import { setTimeout as sleep } from "node:timers/promises";
import { GaveUp } from "./client.js";
import { GIFTS_AN_APPROVAL } from "./mandate.js";
import { whileStopped } from "./stop-errand.js";
import { type Errand, TracedProposal } from "./traced-proposal.js";

const APPROVED_AMOUNT = 300;
const BRIEF_SECONDS = 2;
/** This is more than the checker allows for clocks, so that a call that is covered so late is caught. */
const TOO_LATE_MS = 1100;

async function approve(traced: TracedProposal, standing?: { for: string }): Promise<void> {
  await traced.vote({ reviewer: "dana", disposition: "approve", digest: traced.state.digest, standing });
  await traced.decided();
}

/** A call that asks is approved alone. If it ended otherwise, history would keep later calls from being covered at all. */
async function finish(traced: TracedProposal, throughKafka = false): Promise<void> {
  await traced.propose(throughKafka);
  if (traced.state.status === "pending") await approve(traced);
  if (traced.state.grant) await traced.redeem("executor:one", traced.trace.proposal.action);
}

/** Revokes the approval that `given` gave, unless a reload or a restore has ended it. */
async function revoke(given: TracedProposal): Promise<void> {
  const asked = { service: "authorization", as: "operator:ops" } as const;
  const path = `/v1/standing-approvals?agent=${given.trace.agent}`;
  const [approval] = (await given.call<{ items: { id: string }[] }>({ ...asked, path })).body.items;
  if (!approval) return;
  const { code } = await given.call({ ...asked, path: `/v1/standing-approvals/${approval.id}/revoke`, body: {} });
  // A restore may have taken the approval away meanwhile.
  if (code !== "ok" && code !== "not_found") throw new GaveUp(`revoking ${approval.id} got ${code}`);
  given.trace.revokedAt = Date.now();
}

/** A reviewer gives a standing approval. Its agent uses it once, and then tries one of its bounds. */
export const standing: Errand = async (harness, random, id) => {
  const agent = `giver-${id}-a`;
  let made = 0;
  function gift({ by = agent, to = id, amount = APPROVED_AMOUNT - made } = {}): TracedProposal {
    return new TracedProposal(harness, by, {
      id: `${id}-${made++}`,
      action: { tool: "give", arguments: { to, amount } },
    });
  }
  const bound = random.pick(["count", "count", "scope", "time", "revocation", "stop"] as const);
  const given = gift();
  await given.propose();
  await approve(given, { for: `${bound === "time" ? BRIEF_SECONDS : 600}s` });
  await finish(gift(), random.percent(20));

  const tries = {
    count: () => Promise.all(Array.from({ length: GIFTS_AN_APPROVAL + 1 }, () => finish(gift()))),
    async scope() {
      for (const other of [{ amount: APPROVED_AMOUNT + 1 }, { to: `other-${id}` }, { by: `giver-${id}-b` }])
        await finish(gift(other));
    },
    time: () => sleep(BRIEF_SECONDS * 1000 + TOO_LATE_MS).then(() => finish(gift())),
    async revocation() {
      const unused = gift();
      await unused.propose();
      await revoke(given);
      await Promise.all([finish(unused), finish(gift())]);
    },
    stop: () => whileStopped(harness, agent, () => finish(gift())),
  };
  await tries[bound]();
};
