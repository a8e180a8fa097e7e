import fc from "fast-check";
import { expect, it } from "vitest";
import { proposalDigest } from "../../policy/digest.js";
import { Refusal } from "../../schemas/errors.js";
import { present } from "../../services/authorization/grants/presentation.js";
import { unusedGrant } from "../../services/authorization/grants/record.js";
import { onTime, redeem, reportOutcome, revoke } from "../../services/authorization/grants/rules.js";
import { pay, tier } from "./firm-config.js";
import { at, minutesTo, policyWith } from "./raised.js";
import { simulate } from "./simulation.js";

const SEEDED = { seed: 20_260_601, numRuns: 400 };
const one = fc.constantFrom;
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const moveOf = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields }, { noNullPrototype: true });

const policy = policyWith({
  routes: [
    { id: "policy", match: { need: ["evidence"] }, tiers: [tier("10m", "pat"), tier("20m", "noor", "kim")] },
    { id: "rest", quorum: 2, tiers: [tier("15m", "team:finance"), tier("60m", "sam")] },
  ],
});
/** Who may ever approve for each need, from which minute if nobody passes, and how many must. Dana owns the agent. */
const PEOPLE = {
  permission: { quorum: 2, from: { lee: 0, kim: 0, sam: 15 } },
  evidence: { quorum: 1, from: { pat: 0, noor: 10, kim: 10 } },
};

const votes = moveOf("vote", {
  reviewer: one("lee", "kim", "pat", "sam", "noor", "dana", "nobody"),
  disposition: weighted(
    [20, one("approve")],
    [8, one("narrow", "pass")],
    [1, one("reject", "request_evidence", "answer")],
  ),
  amount: one(600, 400, 300, 100, 1),
  pagesAgo: one(0, 0, 0, 1, 9),
  twice: fc.boolean(),
});
const moves = fc.array(
  weighted(
    [6, votes],
    [4, moveOf("deliver", { back: one(0, 0, 1, 2, 5) })],
    [2, moveOf("wait", { minutes: one(1, 5, 10, 15) })],
    [2, fc.record({ type: one("tick", "tick", "expire") })],
  ),
  { minLength: 10, maxLength: 50, size: "max" },
);

/** Checks every history, and that the histories were not all of one kind. */
function forAllHistories(check) {
  const endings = new Set();
  const property = fc.property(fc.boolean(), moves, (disputed, played) => {
    const signals = disputed ? [{ trigger: "disputed_consent" }] : [];
    const history = simulate(policy, { agent: "bot-of-dana", signals }, played);
    endings.add(history.last.status);
    check(history, disputed ? ["permission", "evidence"] : ["permission"]);
  });
  fc.assert(property, SEEDED);
  expect([...endings].sort()).toEqual([
    "answered",
    "approved",
    "evidence_requested",
    "expired",
    "narrowed",
    "rejected",
  ]);
}

const approving = ({ disposition }) => disposition === "approve" || disposition === "narrow";
const standing = (history) =>
  history.votes.filter(
    (vote) => approving(vote) && vote.meant.arguments.amount === history.last.action.arguments.amount,
  );

it("law 3: an escalation gets one decision, which never changes, and a repeated vote changes nothing", () => {
  forAllHistories(({ events, endings, votes, last }) => {
    const decisions = events.filter(({ name }) => name === "decision-recorded");
    expect(decisions.map(({ data }) => [data.status, data.decision])).toEqual([[last.status, last.decision]]);
    expect(new Set(endings.map((each) => JSON.stringify(each))).size).toBe(1);
    expect(votes.flatMap(({ repeat }) => repeat?.events ?? [])).toEqual([]);
  });
});

it("law 5: the grant is for the very action that each of its approvers meant", () => {
  forAllHistories((history) => {
    for (const { digest, approvers, sub } of history.grants) {
      expect([digest, digest]).toEqual([history.last.digest, proposalDigest(sub, { action: history.last.action })]);
      expect(approvers.toSorted()).toEqual([...new Set(standing(history).map(({ reviewer }) => reviewer))].sort());
    }
  });
});

it("law 6: a grant needs each need's own people, and no comment, answer or silence gives one", () => {
  forAllHistories((history, needs) => {
    const somebodyPassed = history.votes.some(({ disposition }) => disposition === "pass");
    const met = (need) => {
      const { quorum, from } = PEOPLE[need];
      const eligible = standing(history).filter(
        ({ reviewer, minute }) => reviewer in from && (somebodyPassed || minute >= from[reviewer]),
      );
      return new Set(eligible.map(({ reviewer }) => reviewer)).size >= quorum;
    };
    const granted = ["approved", "narrowed"].includes(history.beforeSilence.status);
    expect(history.grants.map((grant) => grant.needs)).toEqual(granted ? [needs] : []);
    if (!granted) return;
    expect(needs.filter(met)).toEqual(needs);
    expect(history.votes.filter((vote) => !approving(vote) && vote.disposition !== "pass")).toEqual([]);
    expect(history.last.decision.by).not.toContain("dana");
    expect(minutesTo(history.last.decision.at)).toBeLessThan(75);
  });
});

it("no review's deadline extends, and the router announces the one that authorization keeps", () => {
  forAllHistories(({ events, deadlines }) => {
    const snapshots = events.filter(({ name }) => name === "escalation-routed").map(({ data }) => data);
    for (const index of snapshots[0].reviews.keys()) {
      const ends = snapshots.map(({ reviews }) => reviews[index].expires_at);
      expect(ends).toEqual(ends.toSorted().reverse());
    }
    expect(deadlines[0]).toBe(deadlines[1]);
  });
});

it("law 4: a grant is redeemed at most once, for its action, by its agent or an executor, in its time", () => {
  const claims = {
    ...{
      jti: `grt_${"0".repeat(32)}`,
      sub: "bot",
      proposal_id: "p",
      digest: proposalDigest("bot", { action: pay(500) }),
    },
    ...{ basis: "review", needs: ["permission"], approvers: ["lee"], iat: at(0) / 1000, exp: at(10) / 1000 },
  };
  const move = weighted(
    [
      6,
      moveOf("redeem", {
        key: one("agent:bot:1", "agent:bot:2", "agent:other:1", "executor:bank:1"),
        amount: one(500, 500, 499),
        attempt: one("a", "a", "b", undefined),
      }),
    ],
    [2, moveOf("wait", { minutes: one(1, 5, 9) })],
    [1, moveOf("revoke")],
    [1, moveOf("tick")],
    [1, moveOf("outcome", { result: one("succeeded", "failed", "unknown") })],
  );
  const property = fc.property(fc.boolean(), fc.array(move, { maxLength: 25, size: "max" }), (hasRow, played) => {
    let stored = hasRow ? unusedGrant(claims) : undefined;
    let [minute, winner, closed, redemptions] = [0, undefined, false, 0];
    const apply = (change) => {
      if (change instanceof Refusal) return false;
      stored = change.grant;
      redemptions += change.events.filter(({ name }) => name === "grant-redeemed").length;
      return true;
    };
    for (const { type, key, amount, attempt, minutes, result } of played) {
      const now = at(minute);
      if (type === "wait") minute += minutes;
      if (type === "tick" && stored) apply(onTime(stored, now));
      if (type === "revoke") apply(revoke(stored, { grant_id: claims.jti }, "operator:ops", now));
      if (type === "outcome" && winner) apply(reportOutcome(stored, { result }, "operator:ops", now));
      closed ||= type === (winner ? "outcome" : "revoke");
      if (type !== "redeem") continue;
      const [role, name] = key.split(":");
      const shown = present(claims, { action: pay(amount), attempt }, { role, name, keyId: key }, policy, now);
      const succeeded = !(shown instanceof Refusal) && apply(redeem(stored, shown, { now, unconfirmed: new Set() }));
      const sameExecution = !winner || (attempt !== undefined && winner === `${key} ${attempt}`);
      expect(succeeded).toBe(amount === 500 && name !== "other" && minute < 10 && !closed && sameExecution);
      if (succeeded) winner = `${key} ${attempt}`;
    }
    expect(redemptions).toBe(winner ? 1 : 0);
  });
  fc.assert(property, SEEDED);
});
