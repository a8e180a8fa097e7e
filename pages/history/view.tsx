import type { Page as Paged } from "../../schemas/routes/route.js";
import { Ending } from "../../schemas/state.js";
import type { Kind } from "../../services/authorization/lists/filter.js";
import type { HistoryFilter } from "../../services/authorization/lists/history.js";
import type { Row } from "../../services/authorization/lists/rows.js";
import type { Page } from "../layout/layout.js";
import { Empty, More } from "../parts/basics.js";
import { Items } from "../parts/escalation-list.js";
import { Filters, isFiltered, listAddress } from "../parts/filters.js";
import { inWords } from "../parts/wording.js";

export function historyPage({ items, next }: Paged<Row>, filter: HistoryFilter, kinds: Kind[], now: Date): Page {
  const filtered = isFiltered(filter);
  const body = (
    <div class="list stack">
      <h1>History</h1>
      <Filters path="/history" filter={filter} kinds={kinds}>
        <select name="status" aria-label="Ending">
          <option value="">Any ending</option>
          {Ending.options.map((ending) => (
            <option value={ending} selected={ending === filter.status}>
              {inWords(ending)}
            </option>
          ))}
        </select>
      </Filters>
      {items.length > 0 && <Items rows={items} now={now} />}
      {items.length === 0 && next && (
        <Empty title="Nothing in this stretch">Older escalations have not been searched yet.</Empty>
      )}
      {items.length === 0 && !next && filtered && (
        <Empty title="Nothing matches">
          Try fewer words, or <a href={listAddress("/", { ...filter, status: "" })}>look among those still pending</a>.
        </Empty>
      )}
      {items.length === 0 && !next && !filtered && (
        <Empty title="No history yet">Escalations come here once they end.</Empty>
      )}
      {next && <More href={listAddress("/history", { ...filter, after: next })} label="Older" />}
    </div>
  );
  return { title: "History", section: "History", assets: ["parts/escalation-list.css"], body };
}
