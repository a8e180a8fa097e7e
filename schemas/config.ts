import { z } from "zod";
import { Currency, DateOrTime, Duration, Label, Name, Time } from "./primitives.js";
import { EscalatingCode, Need } from "./reasons.js";
import { Outcome } from "./verdict.js";

export const BUILT_IN_KINDS = [
  "read",
  "record",
  "message",
  "file",
  "process",
  "package",
  "network",
  "device",
  "credential_use",
  "transaction",
  "administrative",
  "cloud_model",
] as const;

const Cel = z.string().min(1).max(4000);
const Words = z.array(z.string().min(1)).min(1);
const Decimal = z.union([z.string().regex(/^\d{1,30}(\.\d{1,30})?$/), z.number().min(0)]);
const Money = z.strictObject({ value: Decimal, currency: Currency });

export const Narrowing = z.union([
  z.enum(["lower", "subset"]),
  z.array(z.union([z.string(), z.number(), z.boolean()])).min(2),
]);
export type Narrowing = z.infer<typeof Narrowing>;

export const Tool = z.strictObject({
  kind: Label,
  target: Cel.optional(),
  counterparty: z.union([Cel, z.array(Cel)]).optional(),
  amount: Cel.optional(),
  currency: Cel.optional(),
  irreversible: z.boolean().optional(),
  consequence: z.string().max(2000).optional(),
  narrowable: z.record(z.string(), Narrowing).optional(),
  confirm_within: Duration.optional(),
  secret: Words.optional(),
  shell: Cel.optional(),
  facts: Cel.optional(),
});
export type Tool = z.infer<typeof Tool>;

export const Limit = z.strictObject({
  amount: Decimal.optional(),
  count: z.int().min(0).optional(),
  per: Duration,
  by: z.enum(["agent", "mandate", "target", "counterparty"]).optional(),
});
export type Limit = z.infer<typeof Limit>;

export const Clause = z.strictObject({
  id: Label,
  effect: Outcome,
  match: z.strictObject({
    kind: Words.optional(),
    verb: Words.optional(),
    target_prefix: Words.optional(),
    host: Words.optional(),
    command: Words.optional(),
    counterparty: Words.optional(),
    max_amount: Money.optional(),
    when: Cel.optional(),
  }),
  note: z.string().max(2000).optional(),
  preauthorized: z.boolean().optional(),
  limit: z.union([Limit, z.array(Limit).min(1)]).optional(),
  min_confidence: z.number().min(0).max(1).optional(),
  spot_check: z.number().min(0).max(1).optional(),
  requires_evidence: z
    .union([z.boolean(), z.strictObject({ authority: Words.optional(), sources: Words.optional() })])
    .optional(),
});
export type Clause = z.infer<typeof Clause>;

/** A mandate without the agents it is for: what a mandate file holds, and what `POST /v1/check` takes inline. */
export const MandateBody = z.strictObject({
  schema_version: z.literal("0.2-draft").optional(),
  mandate_id: Label,
  issued_by: z.string().optional(),
  purpose: z.string().optional(),
  not_valid_after: Time.optional(),
  default: z.enum(["escalate", "deny"]),
  requires_human: z.array(Label).optional(),
  shared_history: z.boolean().optional(),
  declared_operations: z.boolean().optional(),
  clauses: z.array(Clause),
});
export type MandateBody = z.infer<typeof MandateBody>;

export const Mandate = MandateBody.extend({ agents: Words });
export type Mandate = z.infer<typeof Mandate>;

export const Reviewer = z.strictObject({
  email: z.email().optional(),
  slack: z
    .string()
    .regex(/^[UW][A-Z0-9]+$/)
    .optional(),
  teams: z.array(Name).optional(),
  away: z.strictObject({ until: DateOrTime, stand_in: Name.optional() }).optional(),
});
export type Reviewer = z.infer<typeof Reviewer>;

export const Tier = z.strictObject({
  reviewers: Words,
  wait: Duration,
  notify: z.array(Name).optional(),
  slack_channel: z.string().min(1).max(100).optional(),
});
export type Tier = z.infer<typeof Tier>;

export const Route = z.strictObject({
  id: Label,
  match: z
    .strictObject({
      need: z.array(Need).min(1).optional(),
      kind: Words.optional(),
      verb: Words.optional(),
      agents: Words.optional(),
      trigger: z.array(EscalatingCode).min(1).optional(),
      min_amount: Money.optional(),
      when: Cel.optional(),
    })
    .optional(),
  quorum: z.int().min(1).default(1),
  grant_ttl: Duration.optional(),
  allow_self_approval: z.boolean().optional(),
  tiers: z.array(Tier).min(1),
});
export type Route = z.infer<typeof Route>;

export const Settings = z.strictObject({
  grant_ttl: Duration.default("10m"),
  repeat_window: Duration.default("10m"),
  max_pending: z.int().min(1).default(100),
  max_escalations_per_hour: z.int().min(1).default(1000),
  max_evidence_rounds: z.int().min(0).default(2),
  retention: z.union([Duration, z.literal("forever")]).default("90d"),
  audit_retention: z.union([Duration, z.literal("forever")]).default("forever"),
});
export type Settings = z.infer<typeof Settings>;

/** The configuration once each mandate file has been read in. */
export const Config = z.strictObject({
  $schema: z.string().optional(),
  kinds: z.array(Label).default([]),
  tools: z.record(z.string(), Tool).default({}),
  mandates: z.array(Mandate),
  agents: z
    .record(z.string(), z.strictObject({ owner: Name.optional(), suspended: z.boolean().optional() }))
    .default({}),
  reviewers: z.record(Name, Reviewer),
  routes: z.array(Route).min(1),
  settings: Settings.prefault({}),
  webhooks: z.array(z.strictObject({ id: Name, url: z.url({ protocol: /^https?$/ }), secret_env: Label })).default([]),
  notifiers: z.record(Name, z.strictObject({ reviewers: Words })).default({}),
  revoked_keys: z.array(z.string()).default([]),
});
export type Config = z.infer<typeof Config>;

export const MandateFileEntry = z.strictObject({ agents: Words, file: z.string().min(1) });

/** `escbus.yaml` as people write it. */
export const ConfigFile = Config.extend({
  mandates: z.array(z.union([Mandate, MandateFileEntry])),
});
