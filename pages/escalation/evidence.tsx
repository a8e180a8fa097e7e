import type { JSX } from "preact";
import type { CheckedCitation, CheckedClaim, Facts } from "../../schemas/evidence.js";
import type { ClaimStatus } from "../../schemas/proposal.js";
import { Badge, Time, type Tone } from "../parts/basics.js";
import { AgentWords, Section, Text } from "../parts/text.js";
import { Values } from "../parts/values.js";
import { inWords } from "../parts/wording.js";

const CLAIM_TONES: Record<ClaimStatus, Tone> = {
  SUPPORTED: "good",
  PARTIALLY_SUPPORTED: "warn",
  CONFLICTED: "bad",
  NOT_VERIFIED: "bad",
};

const PROBLEMS: Record<NonNullable<CheckedCitation["problem"]>, string> = {
  no_quote: "Nothing is quoted",
  quote_not_found: "Quote not in the source",
  superseded: "Superseded",
  not_yet_effective: "Not yet in effect",
  not_accepted: "Not an accepted source",
};

function Attributes({ of: attributes }: { of: Record<string, string | undefined> }): JSX.Element | null {
  const given = Object.entries(attributes).filter((entry): entry is [string, string] => entry[1] !== undefined);
  if (given.length === 0) return null;
  return (
    <dl class="attributes">
      {given.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>
            <Text of={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Splits a passage around its quote, whose white space may differ. A quote that the passage cuts short is given whole. */
function aroundQuote(passage: string, quote: string): [before: string, marked: string, after: string] {
  const words = quote.trim().split(/\s+/);
  const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("\\s+");
  const found = words.join(" ").length <= passage.length ? new RegExp(pattern).exec(passage) : null;
  if (!found) return ["", quote, ""];
  return [passage.slice(0, found.index), found[0], passage.slice(found.index + found[0].length)];
}

function Passage({ passage, quote = "" }: { passage: string; quote?: string }): JSX.Element {
  const [before, marked, after] = aroundQuote(passage, quote);
  return (
    <blockquote class="passage">
      <Text of={before} />
      <mark>
        <Text of={marked} />
      </mark>
      <Text of={after} />
    </blockquote>
  );
}

function Source({ source }: { source: CheckedCitation }): JSX.Element {
  const { passage, quote, problem, uri } = source;
  return (
    <li class="source stack tight">
      <div class="row spread">
        <strong>
          <Text of={source.title} />
        </strong>
        {problem && <Badge tone="bad">{PROBLEMS[problem]}</Badge>}
      </div>
      <Attributes
        of={{
          Source: source.source_id,
          Version: source.version,
          Authority: source.authority ?? "none given",
          Effective: source.effective_date,
          Issuer: source.issuer,
          Scope: source.scope,
          "Agent points to": source.location,
        }}
      />
      {uri && (
        <p class="small">
          {/^https?:\/\//i.test(uri) ? (
            <a href={uri} target="_blank" rel="noreferrer">
              <Text of={uri} />
            </a>
          ) : (
            <Text of={uri} />
          )}
        </p>
      )}
      {passage !== undefined && <Passage passage={passage} quote={quote} />}
      {passage === undefined && quote && (
        <AgentWords label="The agent's quote">
          <Text of={quote} />
        </AgentWords>
      )}
    </li>
  );
}

function Claim({ claim }: { claim: CheckedClaim }): JSX.Element {
  return (
    <div class="claim stack">
      <AgentWords label="The agent claims">
        <Text of={claim.statement} />
        <Attributes of={{ Effective: claim.effective_date, Scope: claim.scope }} />
      </AgentWords>
      <p>
        <Badge tone={CLAIM_TONES[claim.status]}>{inWords(claim.status)}</Badge>{" "}
        <span class="muted small">
          {claim.status === claim.claimed_status
            ? "The agent's own rating."
            : `The agent called it ${inWords(claim.claimed_status).toLowerCase()}. `}
          <Text of={claim.lowered_because ?? ""} />
        </span>
      </p>
      {claim.sources.length > 0 && (
        <ul class="bare stack">
          {claim.sources.map((source) => (
            <Source source={source} />
          ))}
        </ul>
      )}
    </div>
  );
}

export function Claims({ claims }: { claims: readonly CheckedClaim[] }): JSX.Element | null {
  if (claims.length === 0) return null;
  return (
    <Section title="Claims and sources">
      {claims.map((claim) => (
        <Claim claim={claim} />
      ))}
      <p class="muted small">
        The bus checks that a quote is in its source. Whether it supports the claim is for you to judge.
      </p>
    </Section>
  );
}

export function VerifiedFacts({ facts }: { facts: Facts }): JSX.Element {
  return (
    <Section title="Facts" aside={<Badge tone="good">Verified</Badge>}>
      <div class="action">
        <Values of={facts.values} />
      </div>
      <p class="muted small">
        Registered as <Text of={facts.key} /> by trusted software, not by the agent, <Time at={facts.registered_at} />.
      </p>
    </Section>
  );
}
