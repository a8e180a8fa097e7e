import type { Clause } from "../schemas/config.js";
import type { CheckedCitation, CheckedClaim, Source } from "../schemas/evidence.js";
import type { Citation, Claim } from "../schemas/proposal.js";
import type { Reason } from "../schemas/reasons.js";
import { Denial, quoted } from "./denial.js";
import { anyGlob } from "./glob.js";
import { passageFinder } from "./passage.js";
import { triggered } from "./triggers.js";

export type RegisteredSource = Source & { superseded: boolean };
export type FindSource = (sourceId: string, version: string) => RegisteredSource | undefined;

/** Each quote costs one search through its source. */
const MAX_SEARCHED_CHARACTERS = 16_000_000;

type Requirement = Clause["requires_evidence"];
type Problem = NonNullable<CheckedCitation["problem"]>;

/** Adds the sources' passages to each claim, and lowers its status if they don't hold its quotes. It throws for an unknown source. */
export function checkClaims(
  claims: readonly Claim[],
  requirement: Requirement,
  findSource: FindSource,
  now: Date,
): CheckedClaim[] {
  const searched = claims
    .flatMap(({ sources = [] }) => sources)
    .reduce(
      (sum, { source_id, version, quote }) => sum + (quote ? (findSource(source_id, version)?.text.length ?? 0) : 0),
      0,
    );
  if (searched > MAX_SEARCHED_CHARACTERS) {
    throw new Denial(
      "invalid_request",
      `Checking these quotes means searching more than ${MAX_SEARCHED_CHARACTERS} characters of sources. Send fewer quotes.`,
    );
  }
  const finders = new Map<string, ReturnType<typeof passageFinder>>();
  const check = (citation: Citation): CheckedCitation => {
    const source = findSource(citation.source_id, citation.version);
    if (!source) {
      throw new Denial(
        "unknown_source",
        `${citationName(citation)} is not registered. Cite only sources that were retrieved.`,
      );
    }
    const key = `${citation.source_id}\n${citation.version}`;
    const find = finders.get(key) ?? passageFinder(source.text);
    finders.set(key, find);
    const quote = citation.quote?.trim();
    const passage = quote ? find(quote) : undefined;
    const problem = quote ? problemOf(source, passage, requirement, now) : "no_quote";
    const { title, issuer, authority, effective_date, scope, uri } = source;
    const found = Object.entries({ issuer, authority, effective_date, scope, uri, passage, problem });
    return { ...citation, title, ...Object.fromEntries(found.filter(([, value]) => value !== undefined)) };
  };
  return claims.map((claim) => {
    const sources = (claim.sources ?? []).map(check);
    const checked = { ...claim, claimed_status: claim.status, sources };
    const lowered_because = claim.status === "NOT_VERIFIED" ? undefined : whyLowered(sources);
    return lowered_because ? { ...checked, status: "NOT_VERIFIED", lowered_because } : checked;
  });
}

function citationName({ source_id, version }: Citation): string {
  return `Version ${quoted(version)} of the source ${quoted(source_id)}`;
}

function problemOf(
  source: RegisteredSource,
  passage: string | undefined,
  requirement: Requirement,
  now: Date,
): Problem | undefined {
  if (passage === undefined) return "quote_not_found";
  if (source.superseded) return "superseded";
  if (source.effective_date && Date.parse(source.effective_date) > now.getTime()) return "not_yet_effective";
  if (typeof requirement !== "object") return undefined;
  const { authority, sources } = requirement;
  const hasAuthority = !authority || (source.authority !== undefined && authority.includes(source.authority));
  return hasAuthority && (!sources || anyGlob(sources)(source.source_id)) ? undefined : "not_accepted";
}

/** One of these problems lowers a claim, however good its other citations are. */
const DISQUALIFYING_PROBLEMS: Partial<Record<Problem, string>> = {
  quote_not_found: "does not hold the quote",
  superseded: "has been superseded",
  not_yet_effective: "is not yet in effect",
};

function whyLowered(citations: readonly CheckedCitation[]): string | undefined {
  for (const citation of citations) {
    const phrase = citation.problem && DISQUALIFYING_PROBLEMS[citation.problem];
    if (phrase) return `${citationName(citation)} ${phrase}.`;
  }
  if (citations.some(({ problem }) => !problem)) return undefined;
  return citations.some(({ problem }) => problem === "not_accepted")
    ? "It quotes no source that the clause accepts as evidence."
    : "It quotes no source.";
}

export function evidenceReasons(claims: readonly CheckedClaim[], clause: Clause | undefined): Reason[] {
  if (claims.length === 0 && clause?.requires_evidence) {
    return [triggered("insufficient_evidence", `Clause "${clause.id}" requires evidence, and the agent cites none.`)];
  }
  return claims.flatMap(({ claim_id, status, lowered_because }) => {
    if (status === "SUPPORTED") return [];
    const claim = `Claim ${quoted(claim_id)}`;
    if (status === "CONFLICTED") return triggered("conflicting_sources", `${claim} rests on sources that disagree.`);
    const state = status === "NOT_VERIFIED" ? "is not verified" : "is only partly supported";
    return triggered("insufficient_evidence", `${claim} ${state}.${lowered_because ? ` ${lowered_because}` : ""}`);
  });
}
