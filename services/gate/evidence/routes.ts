import { isDeepStrictEqual } from "node:util";
import type { ServiceContext } from "../../../platform/bus/service.js";
import { batched } from "../../../platform/db/batcher.js";
import type { Queryable } from "../../../platform/db/database.js";
import { Refusal } from "../../../schemas/errors.js";
import { type Facts, MAX_FACTS_BYTES, type Source } from "../../../schemas/evidence.js";
import { derivedId } from "../../../schemas/ids.js";
import { durationMs, type JsonObject } from "../../../schemas/primitives.js";
import { sourceOf } from "../../../schemas/roles.js";
import { gateRoutes } from "../../../schemas/routes/gate.js";
import { insertSource, loadFacts, loadSources, saveFacts, supersededBy } from "./store.js";

function hasUnsafeNumber(value: unknown): boolean {
  if (typeof value === "number") return !(Math.abs(value) <= Number.MAX_SAFE_INTEGER);
  return typeof value === "object" && value !== null && Object.values(value).some(hasUnsafeNumber);
}

function refuseFacts(values: JsonObject): Refusal | undefined {
  if (Buffer.byteLength(JSON.stringify(values)) > MAX_FACTS_BYTES) {
    return new Refusal(
      "too_large",
      `"values" is larger than ${MAX_FACTS_BYTES / 1024} KiB. Store only what the mandate reads.`,
    );
  }
  return hasUnsafeNumber(values)
    ? new Refusal("invalid_request", '"values" has a number of 2^53 or more, which JSON rounds. Send it as a string.')
    : undefined;
}

export function serveEvidence({ http, db, commit, clock }: ServiceContext): void {
  async function findSource(from: Queryable, source_id: string, version: string): Promise<Source | undefined> {
    const found = (await loadSources(from, [{ source_id, version }], clock.now()))(source_id, version);
    if (!found) return undefined;
    const { superseded: _, ...source } = found;
    return source;
  }

  http.serve(gateRoutes.putSource, async ({ principal, params: { id, version }, body }) => {
    const source: Source = { source_id: id, version, ...body };
    const earlier = supersededBy(source);
    if (earlier?.source_id === id && earlier.version === version) {
      return new Refusal("invalid_request", '"supersedes" names this very version. Name the one that it replaces.');
    }
    return commit(async (tx) => {
      if (await insertSource(tx, source)) {
        const data = { source, by: sourceOf(principal) };
        tx.emit({ name: "source-registered", id: derivedId(id, version), key: id, data });
        return source;
      }
      return isDeepStrictEqual(await findSource(tx, id, version), source)
        ? source
        : new Refusal(
            "id_conflict",
            "This version is registered with other content, and can't change. Register a new version.",
          );
    });
  });

  http.serve(
    gateRoutes.getSource,
    async ({ params }) =>
      (await findSource(db, params.id, params.version)) ?? new Refusal("not_found", "No such version is registered."),
  );

  const store = batched(async (facts: Facts[]) => {
    await saveFacts(db, facts);
    return facts;
  });

  http.serve(gateRoutes.putFacts, async ({ params: { key }, body: { values, valid_for } }) => {
    const now = clock.now();
    const valid_until = new Date(now.getTime() + durationMs(valid_for)).toISOString();
    return refuseFacts(values) ?? store({ key, values, registered_at: now.toISOString(), valid_until });
  });

  http.serve(
    gateRoutes.getFacts,
    async ({ params: { key } }) =>
      (await loadFacts(db, [key], clock.now())).get(key) ?? new Refusal("not_found", "No valid facts have this key."),
  );
}
