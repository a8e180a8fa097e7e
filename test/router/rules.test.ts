import { describe, expect, it } from "vitest";
import { dueAt, onDelivery, onPeopleChange, onTime, onVote, route } from "../../services/router/rules.js";
import { FIRM, QUESTION, tier } from "../authorization/firm-config.js";
import { at, minutesTo, policyWith, raised } from "../authorization/raised.js";

const THREE_TIERS = [tier("15m", "lee"), tier("30m", "sam"), tier("1h", "noor")];
const only = (tiers, more = {}) => ({ routes: [{ id: "r", tiers, ...more }] });
const signals = (...triggers) => ({ signals: triggers.map((trigger) => ({ trigger })) });

/** An event as a line: a snapshot's reviews with the people of each tier, or whom a reminder is for. */
function line({ name, data }) {
  if (name === "reminder-due") return `remind ${data.tier.reviewers}`;
  const reviews = data.reviews.map(
    ({ id, tiers }) => `${id} ${tiers.map(({ reviewers }) => `[${reviewers}]`).join("")}`,
  );
  return `#${data.snapshot} ${reviews.join(", ")} until ${minutesTo(data.expires_at)}`;
}

/** Routes one escalation. Each method applies one input, and returns the events that it gave. */
function routed(config, proposal) {
  let policy = policyWith({ notifiers: {}, ...config });
  const first = route(raised(policy, proposal), policy, at(0));
  let { routing } = first;
  const take = (step) => {
    routing = step.routing;
    return step.events.map(line);
  };
  const delivery = (name, minute, data, source = "service:notifier") =>
    take(onDelivery(routing, { name, source, data: { channel: "email", ...data } }, policy, at(minute)));
  return {
    first: line(first.events[0]),
    reviews: first.events[0].data.reviews,
    due: (minute) => dueAt(routing, at(minute)) && minutesTo(dueAt(routing, at(minute))),
    tick: (minute) => take(onTime(routing, policy, at(minute))),
    vote: (minute, data) => take(onVote(routing, { data: { reviews_met: [], ...data } }, policy, at(minute))),
    sent: (minute, reviewer) => delivery("notification-sent", minute, { reviewer }),
    failed: (minute, reviewer, more, source) =>
      delivery("notification-failed", minute, { reviewer, permanent: true, ...more }, source),
    reconfigure(next) {
      policy = policyWith(next);
    },
    follow(minute, next) {
      policy = policyWith(next);
      return take(onPeopleChange(routing, policy, at(minute)));
    },
  };
}

describe("choosing reviews", () => {
  it("opens one for each distinct need and route, so that a signal adds a review and swaps none", () => {
    expect(routed({}).first).toBe("#1 permission:rest [dana,lee,kim] until 60");
    expect(routed({}, signals("conflicting_sources", "disputed_consent", "ambiguity")).first).toBe(
      "#1 permission:rest [dana,lee,kim], evidence:policy [pat], judgment:rest [dana,lee,kim] until 60",
    );
  });

  it("opens two for one need whose reasons take different routes", () => {
    const breach = { id: "breach", match: { trigger: ["scope_breach"] }, tiers: [tier("2h", "noor")] };
    expect(routed({ routes: [breach, ...FIRM.routes] }, signals("scope_breach")).first).toBe(
      "#1 permission:rest [dana,lee,kim], permission:breach [noor] until 60",
    );
  });

  it.each([
    ["args.amount > 100.0", "permission:odd [noor] until 120"],
    ["args.amount > 900.0", "permission:rest [dana,lee,kim] until 60"],
    ["args.absent > 1.0", "permission:odd [noor], permission:rest [dana,lee,kim] until 60"],
  ])("takes a route whose `when` holds, and adds one whose `when` fails: %s", (when, expected) => {
    const odd = { id: "odd", match: { when }, tiers: [tier("2h", "noor")] };
    expect(routed({ routes: [odd, ...FIRM.routes] }).first).toBe(`#1 ${expected}`);
  });

  it("keeps the route that it chose when the configuration changes, and fills a later tier from today's team", () => {
    const escalation = routed(only([tier("15m", "sam"), tier("1h", "team:finance")]));
    escalation.reconfigure({ reviewers: { ...FIRM.reviewers, kim: {} }, ...only([tier("1d", "pat")]) });
    expect(escalation.tick(15)).toEqual(["#2 permission:r [sam][dana,lee] until 75"]);
  });
});

describe("who may approve", () => {
  const finance = [tier("1h", "team:finance")];
  const ofDana = { agent: "bot-of-dana" };
  it.each([
    ["the owner", only(finance), ofDana, ["dana"]],
    ["the person acted for, in any case", only(finance), { on_behalf_of: "Lee" }, ["lee"]],
    ["the person acted for, by email", only(finance), { on_behalf_of: "DANA@example.com" }, ["dana"]],
    ["the owner, where a tier gives only her name", only([tier("1h", "dana", "lee")]), ofDana, ["dana"]],
    ["only the other, under `owner`", only([tier("1h", "owner", "lee")]), { ...ofDana, on_behalf_of: "lee" }, ["lee"]],
    ["the owner, until `owner` is reached", only([...finance, tier("1h", "owner")]), ofDana, ["dana"]],
    ["nobody under allow_self_approval", only(finance, { allow_self_approval: true }), ofDana, []],
    ["nobody on a pure question", only(finance), { ...ofDana, action: undefined, question: QUESTION }, []],
  ])("bars %s", (_, config, proposal, barred) => {
    expect(routed(config, proposal).reviews.map((review) => review.may_not_approve)).toEqual([barred]);
  });

  const away = (until, stand_in) => ({ away: { until, stand_in } });
  it.each([
    ["a stand-in", { lee: away("2026-06-02", "kim") }, "[kim] until 45"],
    ["the stand-in's stand-in", { lee: away("2026-06-02", "kim"), kim: away("2026-06-02", "pat") }, "[pat] until 45"],
    ["someone who is back", { lee: away("2026-06-01", "kim") }, "[lee] until 45"],
    ["the next tier, with no stand-in", { lee: away("2026-06-02") }, "[][sam] until 30"],
    [
      "past a ring of stand-ins",
      { lee: away("2026-06-02", "kim"), kim: away("2026-06-02", "lee") },
      "[][sam] until 30",
    ],
    ["the last tier though it is away", { lee: away("2026-06-02"), sam: away("2026-06-02") }, "[][sam] until 30"],
  ])("asks %s", (_, people, expected) => {
    const config = { reviewers: { ...FIRM.reviewers, ...people }, ...only(THREE_TIERS.slice(0, 2)) };
    expect(routed(config).first).toBe(`#1 permission:r ${expected}`);
  });
});

describe("too few people present", () => {
  const lee = (stand_in) => ({ reviewers: { ...FIRM.reviewers, lee: { away: { until: "2026-06-02", stand_in } } } });
  it.each([
    ["whose stand-in is in the tier already", lee("kim"), [tier("1h", "lee", "kim")], {}, "[kim,lee] until 60"],
    ["who has no stand-in", lee(), [tier("1h", "lee", "kim")], {}, "[kim,lee] until 60"],
    ["of an earlier tier", lee(), [tier("1h", "lee"), tier("1h", "kim")], {}, "[][kim,lee] until 60"],
    [
      "if another may not approve",
      lee(),
      [tier("1h", "lee", "kim", "sam")],
      { on_behalf_of: "sam" },
      "[kim,sam,lee] until 60",
    ],
  ])("asks an absent person %s, and keeps the quorum", (_, people, tiers, proposal, expected) => {
    const { first, reviews } = routed({ ...people, ...only(tiers, { quorum: 2 }) }, proposal);
    expect([first, reviews[0].quorum]).toEqual([`#1 permission:r ${expected}`, 2]);
  });

  it("leaves an absent person in peace if the others are enough, as one is for a question", () => {
    const pair = only([tier("1h", "lee", "kim")], { quorum: 2 });
    expect(routed({ ...lee("sam"), ...pair }).first).toBe("#1 permission:r [sam,kim] until 60");
    expect(routed({ ...lee(), ...pair }, { action: undefined, question: QUESTION }).first).toMatch(/ \[kim\] /);
  });
});

describe("a change of people", () => {
  const finance = only([tier("15m", "team:finance"), tier("30m", "sam")]);
  const people = (changed) => ({ ...finance, reviewers: { ...FIRM.reviewers, ...changed } });
  const absence = { until: "2026-06-02", stand_in: "pat" };
  it.each([
    ["nobody", { ...finance, settings: { max_pending: 5 } }, undefined],
    ["a team", people({ kim: {}, pat: { teams: ["finance"] } }), "[dana,lee,pat] until 45"],
    ["who is away", people({ kim: { teams: ["finance"], away: absence } }), "[dana,lee,kim,pat] until 45"],
    ["the route's names, but not its waits", only([tier("1d", "pat"), tier("1d", "sam")]), "[pat] until 45"],
    ["a whole tier", people({ dana: {}, lee: {}, kim: {} }), "[][sam] until 31"],
    ["the route's id alone", { routes: [{ id: "new", tiers: [tier("1h", "pat")] }] }, undefined],
  ])("is followed once when it changes %s", (_, config, expected) => {
    const escalation = routed(finance);
    expect(escalation.follow(1, config)).toEqual(expected ? [`#2 permission:r ${expected}`] : []);
    expect(escalation.follow(1, config)).toEqual([]);
  });

  it("takes the people of today's route once its own route and reviewer are both gone", () => {
    const { noor: _, ...reviewers } = FIRM.reviewers;
    const config = { reviewers, routes: [{ id: "new", tiers: [tier("1d", "pat")] }] };
    expect(routed(only([tier("1h", "noor")])).follow(1, config)).toEqual(["#2 permission:r [pat] until 60"]);
  });

  it("asks the agent's new owner in place of the old", () => {
    const route = only([tier("1h", "owner")]);
    const escalation = routed(route, { agent: "bot-of-dana" });
    expect(escalation.follow(1, { ...route, agents: { "*": { owner: "pat" } } })).toEqual([
      "#2 permission:r [pat] until 60",
    ]);
  });
});

describe("timers", () => {
  it("reminds at three quarters of each wait, hands over at its end, and does each once", () => {
    const escalation = routed(only(THREE_TIERS));
    const story = [];
    for (let minute = escalation.due(0); minute !== undefined; minute = escalation.due(minute)) {
      story.push([minute, ...escalation.tick(minute - 0.01), ...escalation.tick(minute), ...escalation.tick(minute)]);
    }
    expect(story).toEqual([
      [11.25, "remind lee"],
      [15, "#2 permission:r [lee][sam] until 105"],
      [37.5, "remind sam"],
      [45, "#3 permission:r [lee][sam][noor] until 105"],
      [90, "remind noor"],
    ]);
  });

  it("reminds only for a wait of five minutes or more", () => {
    expect(["299s", "5m"].map((wait) => routed(only([tier(wait, "lee")])).due(0))).toEqual([undefined, 3.75]);
  });

  it("catches up in one snapshot after being down, with no stale reminder and no later deadline", () => {
    const escalation = routed(only(THREE_TIERS));
    expect(escalation.tick(100)).toEqual(["#2 permission:r [lee][sam][noor] until 105"]);
    expect(escalation.due(100)).toBeUndefined();
  });

  it("tells nobody once the deadline has gone", () => {
    expect(routed(only(THREE_TIERS)).tick(105)).toEqual([]);
  });

  it("lets the agent's expires_in shorten the deadline, and never lengthen it", () => {
    expect(["20m", "9d"].map((expires_in) => routed(only(THREE_TIERS), { expires_in }).first)).toEqual([
      "#1 permission:r [lee] until 20",
      "#1 permission:r [lee] until 105",
    ]);
  });

  it("announces the deadline anew when the review that set it is met or reopened", () => {
    const escalation = routed({}, signals("disputed_consent"));
    const until = (events) => events.map((event) => event.split(" until ")[1]);
    const met = (minute, number) => until(escalation.vote(minute, { number, reviews_met: ["permission:rest"] }));
    const narrowed = (minute, number) =>
      until(escalation.vote(minute, { number, narrowed: {}, at: at(minute).toISOString() }));
    expect([met(1, 1), met(1, 1), narrowed(2, 2), met(3, 3), narrowed(61, 4)]).toEqual([
      ["240"],
      [],
      ["60"],
      ["240"],
      [],
    ]);
  });

  it("rests while a review has its quorum, goes on when a narrowing reopens it, and ignores an older vote", () => {
    const escalation = routed(only(THREE_TIERS));
    escalation.vote(1, { number: 1, reviews_met: ["permission:r"] });
    expect([escalation.due(1), escalation.tick(16)]).toEqual([undefined, []]);
    escalation.vote(17, { number: 2 });
    escalation.vote(17, { number: 1, reviews_met: ["permission:r"] });
    expect(escalation.tick(17)).toEqual(["#2 permission:r [lee][sam] until 105"]);
  });
});

describe("handing over early", () => {
  const SECOND_TIER = ["#2 permission:r [lee][sam] until 91"];

  it("hands over on a pass, and only once for two passes of one tier", () => {
    const escalation = routed(only(THREE_TIERS));
    const passed = [{ review: "permission:r", tier: 1 }];
    expect([1, 2].map((number) => escalation.vote(1, { number, passed }))).toEqual([SECOND_TIER, []]);
  });

  it("goes past a tier in which nobody may approve, but gives the last its whole wait", () => {
    expect(routed(only(THREE_TIERS), { on_behalf_of: "lee" }).first).toBe("#1 permission:r [lee][sam] until 90");
    expect(routed(only([tier("1h", "owner"), tier("5m", "sam")])).first).toBe("#1 permission:r [][sam] until 5");
    expect(routed(only([tier("1h", "lee")]), { on_behalf_of: "lee" }).first).toBe("#1 permission:r [lee] until 60");
  });

  it("hands over once every delivery has failed for good, and not for one that can be retried", () => {
    const escalation = routed(only(THREE_TIERS));
    const deliveries = ["email", "slack"].map((channel) => ({ reviewer: "lee", channel }));
    expect(escalation.failed(1, "lee", { deliveries })).toEqual([]);
    expect(escalation.failed(1, "lee", { channel: "slack", permanent: false })).toEqual([]);
    expect(escalation.failed(1, "lee", { channel: "slack", deliveries })).toEqual(SECOND_TIER);
  });

  it("stays with a tier that was reached, and with the last whatever fails", () => {
    const [reached, last] = [routed(only(THREE_TIERS)), routed(only([tier("1h", "lee")]))];
    expect([reached.sent(1, "lee"), reached.failed(2, "lee"), last.failed(1, "lee")]).toEqual([[], [], []]);
  });

  it("does not skip an untried tier for a failure that is repeated, or for news of someone else", () => {
    const escalation = routed(only([tier("15m", "lee"), tier("30m", "lee", "sam"), tier("1h", "noor")]));
    expect(escalation.failed(1, "lee")).toEqual(["#2 permission:r [lee][lee,sam] until 91"]);
    expect([escalation.failed(1, "lee"), escalation.failed(1, "pat")]).toEqual([[], []]);
  });

  it("waits for a team's own notifier, which speaks only for its own reviewers and channel", () => {
    const notifiers = { pager: { reviewers: ["lee"] }, other: { reviewers: ["pat"] } };
    const escalation = routed({ notifiers, ...only(THREE_TIERS) });
    expect(escalation.failed(1, "lee")).toEqual([]);
    expect(escalation.failed(1, "lee", { channel: "pager" }, "notifier:other")).toEqual([]);
    expect(escalation.failed(1, "lee", { channel: "anything" }, "notifier:pager")).toEqual(SECOND_TIER);
  });
});
