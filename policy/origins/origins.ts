import type { CelValue } from "@bufbuild/cel";
import { Origin, type OriginAnswers, type OriginMatch, type ValueOrigin } from "../../schemas/origins.js";
import type { Expression, Variables } from "../cel.js";
import { conditionResult } from "../condition.js";
import { digestOf } from "../digest.js";
import type { ParsedAction } from "../operation.js";
import type { RunContext } from "./context.js";
import { withOriginLookup } from "./functions.js";
import { OriginSearch, UNKNOWN } from "./search.js";
import { MASK } from "./secrets.js";
import { textsOf } from "./texts.js";

/** Further values are unknown. This also bounds what a grant carries. */
const MAX_VALUES = 300;

function keyOf(question: unknown): string {
  return digestOf(question).slice(-20);
}

/** Gives the origin that says the least for a value. */
export function leastTrusted(origins: readonly Origin[]): Origin {
  return Origin.options.findLast((origin) => origins.includes(origin)) ?? "unknown";
}

/**
 * Answers a mandate's questions about one action. The gate answers from the run's context. Authorization, which never
 * sees the context, answers from what the gate recorded. Whatever neither can answer is in doubt, and doubt never permits.
 */
export class Origins {
  readonly answers: OriginAnswers;
  readonly found = new Map<string, ValueOrigin>();
  readonly #search?: OriginSearch;
  readonly #request?: string;

  constructor({ context, answers }: { context?: RunContext; answers?: OriginAnswers } = {}) {
    this.answers = { ...answers };
    this.#search = context && new OriginSearch(context);
    const request = context?.requests.join("\n");
    // The agent could strike any word from the request by giving it as a secret, so a masked request is as good as none.
    if (request && !request.includes(MASK)) this.#request = request;
  }

  of(value: string, field: ValueOrigin["field"]): Origin {
    const known = this.found.get(value);
    if (known) return known.origin;
    if (this.found.size >= MAX_VALUES) return "unknown";
    const key = keyOf(value);
    const recorded = Origin.safeParse(this.answers[key]).data;
    const finding = recorded ? { origin: recorded } : (this.#search?.find(value) ?? UNKNOWN);
    this.found.set(value, { field, value, ...finding });
    if (finding.origin !== "unknown") this.answers[key] = finding.origin;
    return finding.origin;
  }

  /** Tests a clause's `match.origin`. A field that the call doesn't have matches nothing. */
  matches(wanted: OriginMatch, parsed: ParsedAction, permits: boolean): boolean {
    const holds = (listed: Origin[] | undefined, origins: () => Origin[]): boolean => {
      if (!listed) return true;
      const all = origins();
      if (permits) return all.length > 0 && all.every((origin) => origin !== "unknown" && listed.includes(origin));
      return all.some((origin) => listed.includes(origin) || (origin === "unknown" && listed.includes("untrusted")));
    };
    const parties = [parsed.operation.counterparty ?? []].flat();
    return (
      holds(wanted.counterparty, () => parties.map((party) => this.of(party, "counterparty"))) &&
      holds(wanted.target, () => (parsed.target ? [this.#ofTarget(parsed.target)] : []))
    );
  }

  /** The user may have named a file as the agent wrote it, or by its whole path. */
  #ofTarget({ written, certainPath }: NonNullable<ParsedAction["target"]>): Origin {
    const origin = this.of(written, "target");
    if (origin !== "unknown" || !certainPath || certainPath === written) return origin;
    this.found.delete(written);
    return this.of(certainPath, "target");
  }

  /** Runs a clause's `when`, and returns its value or why it has none. */
  condition(when: Expression, variables: Variables, permits: boolean): boolean | string {
    if (!when.readsRequest) return this.#despiteUnknowns(when, variables, permits);
    // The request never leaves the gate, so the answer is recorded, for this condition on these inputs.
    const key = keyOf([when.source, permits, when.inputs(variables)]);
    const recorded = this.answers[key];
    if (typeof recorded === "boolean") return recorded;
    const result = this.#despiteUnknowns(when, { ...variables, request: this.#request ?? "" }, permits);
    if (typeof result === "string") return this.#request === undefined ? result : "it failed, and reads the request";
    if (this.#request !== undefined) {
      this.answers[key] = result;
      return result;
    }
    // With `request` unbound, the condition has a value only if it doesn't depend on it.
    const regardless = this.#despiteUnknowns(when, variables, permits);
    return typeof regardless === "boolean" ? regardless : !permits;
  }

  /** A permit must hold whatever an unknown value's origin really is. The others also match if it may be untrusted. */
  #despiteUnknowns(when: Expression, variables: Variables, permits: boolean): boolean | string {
    if (!when.callsOrigin) return conditionResult(when, variables);
    let doubted = false;
    const assuming = (assumed: Origin): boolean | string => {
      const lookup = (value: CelValue): Origin => {
        const origin = leastTrusted(textsOf(value, { keys: false }).map((text) => this.of(text, "value")));
        doubted ||= origin === "unknown";
        return origin === "unknown" ? assumed : origin;
      };
      return withOriginLookup(lookup, () => conditionResult(when, variables));
    };
    const result = assuming("unknown");
    if (!doubted || result !== permits) return result;
    return permits ? Origin.options.every((assumed) => assuming(assumed) === true) : assuming("untrusted");
  }
}
