import type { Transaction } from "../../platform/db/database.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { noteChangedCalibrations } from "./calibration-updates.js";
import { Batch, type Reads } from "./counting/batch.js";
import { type Case, type CaseEvent, caseIdOf, withEvent } from "./counting/case.js";
import { caseDeltas } from "./counting/case-deltas.js";
import { correction, type MetricDelta, negated, type Series, seriesOf } from "./counting/delta.js";
import { mergedRun, type Run, runDeltas } from "./counting/run.js";
import { type AddedSums, saveDeltas } from "./rollups.js";
import {
  loadCases,
  loadRunDeltas,
  loadRuns,
  lockForWriting,
  saveCases,
  saveRunDeltas,
  saveRuns,
  saveUnits,
} from "./store.js";

/** Counts events, each of which must be new. */
export async function ingest(tx: Transaction, events: readonly BusEvent<Reads>[]): Promise<AddedSums> {
  const batch = new Batch(events);
  lockForWriting(tx);
  const deltas = [...batch.deltas, ...(await updateCases(tx, batch.caseEvents))];
  const addedSums = saveDeltas(tx, await updateRuns(tx, batch.runs, deltas));
  saveUnits(tx, batch.units);
  noteChangedCalibrations(tx, addedSums);
  return addedSums;
}

async function updateCases(tx: Transaction, events: readonly CaseEvent[]): Promise<MetricDelta[]> {
  const named = events.map((event) => ({ id: caseIdOf(event), event }));
  const before = await loadCases(tx, [...new Set(named.map(({ id }) => id))]);
  const after = new Map<string, Case>();
  for (const { id, event } of named) after.set(id, withEvent(after.get(id) ?? before.get(id), event));
  saveCases(tx, after);
  return [...after].flatMap(([id, state]) => correction(caseDeltas(before.get(id)), caseDeltas(state)));
}

function levelOf(run: Run | undefined): Series {
  return seriesOf("level", run?.start?.level);
}

/** Adds each run's level to its deltas, counts new runs, and moves earlier deltas whose run's level arrived late. */
async function updateRuns(
  tx: Transaction,
  update: ReadonlyMap<string, Run>,
  given: MetricDelta[],
): Promise<MetricDelta[]> {
  const before = await loadRuns(tx, [...new Set([...update.keys(), ...given.flatMap(({ run }) => run || [])])]);
  const changed = new Map(
    [...update]
      .map(([id, run]) => [id, mergedRun(before.get(id), run)] as const)
      .filter(([id, run]) => JSON.stringify(run) !== JSON.stringify(before.get(id))),
  );
  const levelNow = (id: string): Series => levelOf(changed.get(id) ?? before.get(id));

  const relevelled = [...changed.keys()].filter((id) => levelNow(id) !== levelOf(before.get(id)));
  const moves = (await loadRunDeltas(tx, relevelled)).flatMap((delta) => [
    negated({ ...delta, accounts: [levelOf(before.get(delta.run))] }),
    { ...delta, accounts: [levelNow(delta.run)] },
  ]);
  const ofRuns = [...changed].flatMap(([id, run]) => correction(runDeltas(id, before.get(id)), runDeltas(id, run)));
  const deltas = [...given, ...ofRuns];
  saveRuns(tx, changed);
  saveRunDeltas(tx, deltas);
  const levelled = deltas.map((each) =>
    each.run === undefined ? each : { ...each, accounts: [...each.accounts, levelNow(each.run)] },
  );
  return [...moves, ...levelled];
}
