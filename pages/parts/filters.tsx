import type { ComponentChildren, JSX } from "preact";
import { Refusal } from "../../schemas/errors.js";
import { MAX_SEARCH_LENGTH } from "../../schemas/routes/authorization.js";
import { shortened, visibleLine } from "../../schemas/visible.js";
import { FILTERED_COLUMNS, type Filter, type Kind } from "../../services/authorization/lists/filter.js";
import { inWords } from "./wording.js";

export function filterIn(query: URLSearchParams): Filter | Refusal {
  const name = (field: string): string => visibleLine(query.get(field)?.trim() ?? "");
  const q = query.get("q")?.trim() ?? "";
  if (q.length > MAX_SEARCH_LENGTH) {
    return new Refusal("invalid_request", `Search for at most ${MAX_SEARCH_LENGTH} characters.`);
  }
  return { q, agent: name("agent"), tool: name("tool"), clause: name("clause") };
}

export function isFiltered(filter: object): boolean {
  return Object.values(filter).some(Boolean);
}

/** Writes a list's address, without the parameters that are empty. */
export function listAddress(path: string, parameters: object): string {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size > 0 ? `${path}?${query}` : path;
}

interface FiltersProps {
  path: string;
  filter: Filter;
  kinds: readonly Kind[];
  /** These are the list's own further fields. */
  children?: ComponentChildren;
}

export function Filters({ path, filter, kinds, children }: FiltersProps): JSX.Element {
  return (
    <search>
      <form action={path} class="list-filters">
        <input
          type="search"
          name="q"
          value={filter.q}
          maxLength={MAX_SEARCH_LENGTH}
          aria-label="Search"
          placeholder="Amount, payee, any words"
        />
        {FILTERED_COLUMNS.map((column) => (
          <select name={column} aria-label={inWords(column)}>
            <option value="">Any {column}</option>
            {[...new Set([filter[column], ...kinds.map((kind) => kind[column])])]
              .filter(Boolean)
              .sort()
              .map((name) => (
                <option value={name} selected={name === filter[column]}>
                  {shortened(name, 60)}
                </option>
              ))}
          </select>
        ))}
        {children}
        <button type="submit">Search</button>
        {isFiltered(filter) && <a href={path}>Clear</a>}
      </form>
    </search>
  );
}
