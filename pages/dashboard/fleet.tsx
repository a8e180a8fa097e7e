import type { JSX } from "preact";
import {
  AgentFacet,
  DEFAULT_CLAUSE,
  Facet,
  type Fleet,
  type Overview,
  type Selection,
} from "../../schemas/routes/analytics.js";
import { draftClaim, draftYaml } from "../../services/analytics/wording/advice.js";
import {
  calibrationsTable,
  clausesTable,
  leadersTable,
  reviewersTable,
  ungroupedNote,
} from "../../services/analytics/wording/tables.js";
import { addressOf, escalationsAddress, facetOf } from "./address.js";
import { Card, TableCard } from "./parts.js";

const CLAUSE_NOTE = `${DEFAULT_CLAUSE} is the mandate's default. (no clause) holds questions, and denials with another cause, such as an unknown tool.`;

/** A name leads to its own figures, unless a filter is set already. The count of escalations leads to their list. */
function Leaders({
  facet,
  items,
  selection,
}: {
  facet: Facet;
  items: Fleet["leaders"][Facet];
  selection: Selection;
}): JSX.Element | null {
  if (facet !== "clause" && items.every(({ key }) => key === null)) return null;
  const links = items.map(({ key, escalated }) => {
    if (key === null) return [];
    const narrowed = { ...selection, [facet]: key };
    return [
      facetOf(selection) ? undefined : addressOf(narrowed),
      escalated > 0 ? escalationsAddress(narrowed) : undefined,
    ];
  });
  const needsNote = facet === "clause" && items.some(({ key }) => key === null || key === DEFAULT_CLAUSE);
  return (
    <TableCard
      table={leadersTable(facet, items)}
      links={links}
      note={needsNote ? CLAUSE_NOTE : undefined}
      span={facetOf(selection) && facet === "trigger" ? "whole" : "half"}
    />
  );
}

export function AgentCards({
  agent,
  selection,
}: {
  agent: NonNullable<Overview["agent"]>;
  selection: Selection;
}): JSX.Element {
  return (
    <>
      {agent.ungrouped > 0 && <p class="notice info whole">{ungroupedNote(agent.ungrouped)}</p>}
      {AgentFacet.options.map((facet) => (
        <Leaders facet={facet} items={agent.leaders[facet]} selection={selection} />
      ))}
    </>
  );
}

export function FleetCards({ fleet, selection }: { fleet: Fleet; selection: Selection }): JSX.Element {
  return (
    <>
      <TableCard
        table={clausesTable(fleet)}
        links={fleet.costly_clauses.map(({ clause }) =>
          clause === null ? [] : [addressOf({ ...selection, clause }), escalationsAddress({ clause })],
        )}
      />
      <TableCard table={reviewersTable(fleet)} />
      {fleet.drafts.length > 0 && (
        <Card title="Questions that people always approve" span="whole">
          <p class="small muted">Drafts for you to judge. The bus never changes a mandate.</p>
          {fleet.drafts.map((draft) => (
            <div class="draft">
              <p class="small">{draftClaim(draft)}</p>
              <pre>{draftYaml(draft)}</pre>
            </div>
          ))}
        </Card>
      )}
      {Facet.options.map((facet) => (
        <Leaders facet={facet} items={fleet.leaders[facet]} selection={selection} />
      ))}
      <TableCard table={calibrationsTable(fleet)} />
    </>
  );
}
