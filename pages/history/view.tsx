import { Ending } from "../../schemas/state.js";
import type { Listing, Search } from "../../services/authorization/lists/store.js";
import type { Page } from "../layout/layout.js";
import { Badge, Empty, More, Time } from "../parts/basics.js";
import { Item } from "../parts/escalation-list.js";
import { inWords, listOf, STATUS_TONES } from "../parts/wording.js";

export const MAX_SEARCH_LENGTH = 200;

export function historyPage({ items, next }: Listing, { text, status }: Search): Page {
  const filtered = text !== "" || status !== undefined;
  const body = (
    <div class="list">
      <div class="page-head">
        <h1>History</h1>
        <search>
          <form action="/history" class="search">
            <input
              type="search"
              name="q"
              value={text}
              maxLength={MAX_SEARCH_LENGTH}
              aria-label="Search"
              placeholder="Agent, tool, target, amount"
            />
            <select name="status" aria-label="Ending">
              <option value="">Any ending</option>
              {Ending.options.map((ending) => (
                <option value={ending} selected={ending === status}>
                  {inWords(ending)}
                </option>
              ))}
            </select>
            <button type="submit">Search</button>
          </form>
        </search>
      </div>
      <div class="stack">
        {items.length > 0 && (
          <ul class="bare card items">
            {items.map((escalation) => {
              const { status: ending, decision, raised_at } = escalation;
              const note = [
                <Time at={decision?.at ?? raised_at} />,
                decision?.by.length ? ` · by ${listOf(decision.by)}` : "",
              ];
              return (
                <Item escalation={escalation} note={note}>
                  <Badge tone={STATUS_TONES[ending]}>{inWords(ending)}</Badge>
                </Item>
              );
            })}
          </ul>
        )}
        {items.length === 0 && next && (
          <Empty title="Nothing in this stretch">Older escalations have not been searched yet.</Empty>
        )}
        {items.length === 0 && !next && filtered && (
          <Empty title="Nothing matches">Try fewer words, or any ending.</Empty>
        )}
        {items.length === 0 && !next && !filtered && (
          <Empty title="No history yet">Escalations come here once they end.</Empty>
        )}
        {next && (
          <More
            href={`/history?${new URLSearchParams({ q: text, status: status ?? "", after: next })}`}
            label="Older"
          />
        )}
      </div>
    </div>
  );
  return { title: "History", section: "History", assets: ["parts/escalation-list.css", "history/history.css"], body };
}
