import { z } from "zod";
import { Cel, Money, Words } from "./config-values.js";
import { DateOrTime, Duration, Label, Name } from "./primitives.js";
import { EscalatingCode, Need } from "./reasons.js";

const Absence = z.strictObject({
  until: DateOrTime.describe("When they are back. A date alone means 00:00 UTC."),
  stand_in: Name.optional().describe("The reviewer who is asked in their place."),
});

/** A reviewer's address on each built-in channel, under the channel's name. */
export const Addresses = z.object({
  email: z.email("must be an email address").optional().describe("Where their mail goes."),
  slack: z
    .string()
    .regex(/^[UW][A-Z0-9]+$/, "must be a Slack member id such as U01ABCDEF")
    .optional()
    .describe("Their Slack member id."),
});

export const Reviewer = z.strictObject({
  ...Addresses.shape,
  teams: z.array(Name).optional().describe("Teams that a tier can name as team:NAME."),
  away: Absence.optional().describe("They are not asked until then."),
});
export type Reviewer = z.infer<typeof Reviewer>;

export const Tier = z.strictObject({
  reviewers: Words.describe("Reviewers, team:NAME, or owner for the agent's owner."),
  wait: Duration.describe("How long until the next tier is asked or, after the last, the escalation expires."),
  notify: z
    .array(Name)
    .optional()
    .describe("email, slack, a webhook's id or a notifier's name. By default, all that are set up."),
  slack_channel: z.string().min(1).max(100).optional().describe("The Slack channel to post in."),
});
export type Tier = z.infer<typeof Tier>;

const RouteMatch = z.strictObject({
  need: z.array(Need).min(1).optional().describe("The reason has one of these needs."),
  kind: Words.optional().describe("Any of these kinds."),
  verb: Words.optional().describe("Any of these tool names or globs, in any case."),
  agents: Words.optional().describe("Any of these agents or globs."),
  trigger: z.array(EscalatingCode).min(1).optional().describe("The reason has one of these codes."),
  min_amount: Money.optional().describe("The amount is at least this."),
  when: Cel.optional().describe(
    "CEL over args, facts, operation and agent. If it fails, the route is added and matching goes on.",
  ),
});

export const Route = z.strictObject({
  id: Label.describe("Unique among the routes."),
  match: RouteMatch.optional().describe("Conditions that must all hold. The last route has none."),
  quorum: z.int().min(1).default(1).describe("How many different people must approve."),
  grant_ttl: Duration.optional().describe("How long an approval's grant lasts, in place of the setting."),
  allow_self_approval: z.boolean().optional().describe("The agent's owner, and the person it acts for, may approve."),
  tiers: z.array(Tier).min(1).describe("Who is asked, in turn. Earlier tiers stay eligible."),
});
export type Route = z.infer<typeof Route>;
