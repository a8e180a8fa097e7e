import { type Config, type Mandate, MandateBody } from "../schemas/config.js";
import { jsonFault } from "../schemas/json-limits.js";
import type { MandateRef } from "../schemas/verdict.js";
import { type Catalogue, compileCatalogue } from "./catalogue.js";
import { clauseProblems } from "./checks/mandates.js";
import { parseShape } from "./checks/shape.js";
import { ClauseIndex } from "./clause-index.js";
import { digestOf } from "./digest.js";
import { GlobTable } from "./glob.js";
import { People } from "./people.js";
import { type CompiledRoute, compileRoute } from "./routes.js";

const MAX_INLINE_MANDATE_CHARACTERS = 32_768;

export interface CompiledMandate {
  ref: MandateRef;
  source: Mandate;
  sharedHistory: boolean;
  expiresAtMs: number;
  acceptsDeclared: boolean;
  clauses: ClauseIndex;
}

export interface Policy {
  config: Config;
  version: string;
  mandates: readonly CompiledMandate[];
  catalogue: Catalogue;
  routes: readonly CompiledRoute[];
  mandatesByAgent: GlobTable<CompiledMandate>;
  agents: GlobTable<Config["agents"][string]>;
  people: People;
  /** Why the inline mandate can't be used. Every evaluation is then a deny. */
  malformed?: string;
}

export function compilePolicy(config: Config): Policy {
  const catalogue = compileCatalogue(config);
  const agents = Object.entries(config.agents);
  return {
    config,
    version: digestOf({ ...config, tools: catalogue.version, agents }),
    catalogue,
    routes: config.routes.map(compileRoute),
    agents: new GlobTable(agents),
    people: new People(config),
    ...compileMandates(config.mandates, catalogue),
  };
}

export function mandateFor(policy: Policy, agent: string): CompiledMandate | undefined {
  return policy.mandatesByAgent.first(agent);
}

/** The policy with one mandate, from an untrusted caller, in place of all its own. */
export function withInlineMandate(policy: Policy, mandate: unknown): Policy {
  const read = readInline(mandate, policy.catalogue);
  if (typeof read === "string") return { ...policy, ...compileMandates([], policy.catalogue), malformed: read };
  return { ...policy, ...compileMandates([{ ...read, agents: ["*"] }], policy.catalogue) };
}

const InlineMandate = MandateBody.extend({ agents: MandateBody.shape.requires_human });

function readInline(input: unknown, { kinds }: Catalogue): MandateBody | string {
  const fault = jsonFault(input);
  if (fault) return fault;
  if ((JSON.stringify(input) ?? "").length > MAX_INLINE_MANDATE_CHARACTERS) {
    return `It is longer than ${MAX_INLINE_MANDATE_CHARACTERS} characters. Put it in the configuration.`;
  }
  const { data, problems } = parseShape(InlineMandate, input, "the mandate");
  if (data?.clauses.some(({ match }) => match.when !== undefined)) {
    return 'An inline mandate can have no "when". Put it in the configuration.';
  }
  const found = data ? clauseProblems(data, kinds) : problems;
  if (data && found.length === 0) return data;
  return found
    .slice(0, 3)
    .map(({ message }) => message)
    .join(" ");
}

function compileMandates(
  sources: readonly Mandate[],
  catalogue: Catalogue,
): Pick<Policy, "mandates" | "mandatesByAgent"> {
  const mandates = sources.map(
    (source): CompiledMandate => ({
      ref: { id: source.mandate_id, version: digestOf({ mandate: source, catalogue: catalogue.version }) },
      source,
      sharedHistory: source.shared_history === true,
      expiresAtMs: source.not_valid_after ? Date.parse(source.not_valid_after) : Number.POSITIVE_INFINITY,
      acceptsDeclared: source.declared_operations ?? source.schema_version !== undefined,
      clauses: new ClauseIndex(source.clauses),
    }),
  );
  const byAgent = mandates.flatMap((mandate) => mandate.source.agents.map((agents) => [agents, mandate] as const));
  return { mandates, mandatesByAgent: new GlobTable(byAgent) };
}
