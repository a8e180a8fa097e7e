import { columns } from "../../../platform/db/columns.js";
import type { Queryable, Transaction } from "../../../platform/db/database.js";
import type { Escalation } from "../../../schemas/escalation.js";
import type { EventData } from "../../../schemas/events/catalogue.js";
import type { BusEvent } from "../../../schemas/events/envelope.js";
import { derivedId } from "../../../schemas/ids.js";

type Calibration = EventData<"calibration-updated">;

/** A track record says how often this model, prompt and tool were right at about the confidence that is stated now. */
export interface TrackRecord {
  confidence: number;
  bin?: Calibration["bins"][number];
}

function keyOf({ model, prompt_version, tool }: Omit<Calibration, "bins" | "as_of">): string {
  return derivedId(JSON.stringify([model, prompt_version, tool]));
}

export function storeCalibrations(tx: Transaction, events: readonly BusEvent<"calibration-updated">[]): void {
  if (events.length === 0) return;
  const rows = events.map(({ data }) => ({ key: keyOf(data), at: data.as_of, bins: JSON.stringify(data.bins) }));
  tx.write(
    `insert into "authorization".calibrations as held
     select distinct on (key) key, as_of, bins
     from unnest($1::text[], $2::timestamptz[], $3::text[]) with ordinality as given (key, as_of, bins, place)
     order by key, as_of desc, place desc
     on conflict (key) do update set as_of = excluded.as_of, bins = excluded.bins where excluded.as_of >= held.as_of`,
    columns(rows, "key", "at", "bins"),
  );
}

export async function trackRecord(db: Queryable, { proposal, report }: Escalation): Promise<TrackRecord | undefined> {
  const { confidence, model } = proposal;
  if (confidence === undefined) return undefined;
  const key = keyOf({
    model: model?.name ?? null,
    prompt_version: model?.prompt_version ?? null,
    tool: report.operation?.verb ?? null,
  });
  const [row] = await db.query<{ bins: string }>(`select bins from "authorization".calibrations where key = $1`, [key]);
  const bins: Calibration["bins"] = JSON.parse(row?.bins ?? "[]");
  return { confidence, bin: bins.find(({ from, to }) => from <= confidence && (confidence < to || to === 1)) };
}
