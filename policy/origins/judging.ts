import { Origin, type ValueOrigin } from "../../schemas/origins.js";
import type { Proposal } from "../../schemas/proposal.js";
import type { Verdict } from "../../schemas/verdict.js";
import { shortened } from "../../schemas/visible.js";
import { mandateFor, type Policy } from "../compile.js";
import { maskTokens } from "../tokens.js";
import type { RunContext } from "./context.js";
import { type NewCall, newCall, secretsOf } from "./keeping.js";
import { Origins } from "./origins.js";
import { MASK, withoutKnownSecrets } from "./secrets.js";
import { usesOrigins } from "./use.js";

const MAX_SHOWN = 20;
const MAX_SHOWN_CHARACTERS = 320;
const MAX_MASKED_SECRETS = 64;

export interface OriginsFound {
  /** These are the verdict's origins with their passages, which only a reviewer is shown. */
  origins?: ValueOrigin[];
  /** The gate adds this to the run's context. */
  call?: NewCall;
}

/** Judges with the run's context, and adds to the judgement where the action's values came from. */
export function withOrigins<Judged extends { verdict: Verdict }>(
  policy: Policy,
  { agent, proposal, context }: { agent: string; proposal: Proposal; context?: RunContext },
  judge: (origins?: Origins) => Judged,
): Judged & OriginsFound {
  if (!proposal.action || !usesOrigins(mandateFor(policy, agent))) return judge();
  const origins = new Origins({ context });
  const judgement = judge(origins);
  // A reviewer wants to know who named the counterparty, also when no clause asked.
  for (const party of [judgement.verdict.operation?.counterparty ?? []].flat()) origins.of(party, "counterparty");
  const found = shown([...origins.found.values()], secretsOf(policy, proposal.action));
  const verdict = {
    ...judgement.verdict,
    ...(found.length > 0 && { origins: found.map(({ passage: _, ...rest }) => rest) }),
    ...(Object.keys(origins.answers).length > 0 && { origin_answers: origins.answers }),
  };
  const call = proposal.run === undefined ? undefined : newCall(policy, proposal);
  return { ...judgement, verdict, origins: found.length > 0 ? found : undefined, call };
}

/** A `when` can pass any part of a secret to `origin()`, so a call that has one shows no such value. */
function shown(found: ValueOrigin[], secrets: readonly string[]): ValueOrigin[] {
  if (secrets.length > MAX_MASKED_SECRETS) return [];
  const masked = (text: string): string =>
    shortened(withoutKnownSecrets(text, secrets), MAX_SHOWN_CHARACTERS).toWellFormed();
  return found
    .sort((a, b) => Origin.options.indexOf(b.origin) - Origin.options.indexOf(a.origin))
    .slice(0, MAX_SHOWN)
    .map(({ field, value, origin, call, passage }): ValueOrigin => {
      const mayBeSecret = secrets.length > 0 && field === "value";
      return {
        field,
        value: mayBeSecret ? MASK : shortened(maskTokens(value), MAX_SHOWN_CHARACTERS).toWellFormed(),
        origin,
        ...(call && { call: masked(call) }),
        // A passage is cut before it is masked, so it might end in half a secret.
        ...(passage && secrets.length === 0 && { passage }),
      };
    });
}
