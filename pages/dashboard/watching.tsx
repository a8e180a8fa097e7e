import type { JSX } from "preact";
import { DEFAULT_CLAUSE, type Overview, type Selection, type Watching } from "../../schemas/routes/analytics.js";
import * as words from "../../services/analytics/wording/watching.js";
import { addressOf } from "./address.js";
import { Card, Figure, TableCard } from "./parts.js";

export function WatchingNotices({ watching }: { watching: Watching }): JSX.Element | null {
  if (watching.mandates.length === 0) return null;
  return (
    <ul class="notice warn alerts watching" aria-label="Mandates that only watch">
      {words.watchingNotices(watching).map((text) => (
        <li>{text}</li>
      ))}
    </ul>
  );
}

export function WatchingBoard({ overview, selection }: { overview: Overview; selection: Selection }): JSX.Element {
  const { watching } = overview;
  const period = { since: selection.since, until: selection.until };
  return (
    <div class="board">
      <Card title={words.WATCHING_TITLE} span="whole">
        <div class="figures">
          {words.watchingHeadlines(overview).map((headline) => (
            <Figure {...headline} class="inset" />
          ))}
        </div>
        <p class="small muted">{words.NOT_APPROVALS}</p>
      </Card>
      <TableCard
        table={words.watchedClausesTable(watching)}
        links={watching.clauses.map((row) => {
          const clause = row.clause ?? (row.reason === "no_clause_matched" ? DEFAULT_CLAUSE : undefined);
          return [clause && addressOf({ ...period, clause })];
        })}
      />
      <TableCard
        table={words.watchedAgentsTable(watching)}
        links={watching.agents.map(({ agent }) => [addressOf({ ...period, agent })])}
      />
    </div>
  );
}
