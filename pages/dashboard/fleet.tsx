import type { JSX } from "preact";
import { Facet, type Fleet, type Selection } from "../../schemas/routes/analytics.js";
import { draftClaim, draftYaml } from "../../services/analytics/wording/advice.js";
import {
  calibrationsTable,
  clausesTable,
  reviewersTable,
  verdictsTable,
} from "../../services/analytics/wording/tables.js";
import { addressOf } from "./address.js";
import { Card, TableCard } from "./parts.js";

/** All proposals under these facets were escalated, so they have no rate to show. */
const ONLY_ESCALATIONS: Facet[] = ["trigger", "route"];

function Leaders({
  facet,
  fleet,
  selection,
}: {
  facet: Facet;
  fleet: Fleet;
  selection: Selection;
}): JSX.Element | null {
  const items = fleet.leaders[facet];
  if (items.every(({ key }) => key === null)) return null;
  const name = `${facet[0]?.toUpperCase()}${facet.slice(1)}`;
  const table = verdictsTable(`Most escalations by ${facet}`, name, items);
  const kept = (cells: string[]): string[] =>
    ONLY_ESCALATIONS.includes(facet) ? cells.filter((_, column) => column === 0 || column === 2) : cells;
  const links = items.map(({ key }) => (key === null ? undefined : addressOf({ ...selection, [facet]: key })));
  return (
    <TableCard table={{ ...table, head: table.head && kept(table.head), rows: table.rows.map(kept) }} links={links} />
  );
}

export function FleetCards({ fleet, selection }: { fleet: Fleet; selection: Selection }): JSX.Element {
  return (
    <>
      <TableCard table={clausesTable(fleet)} />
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
        <Leaders facet={facet} fleet={fleet} selection={selection} />
      ))}
      <TableCard table={calibrationsTable(fleet)} />
    </>
  );
}
