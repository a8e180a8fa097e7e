import type { Transaction } from "../../platform/db/database.js";
import type { BusEvent } from "../../schemas/events/envelope.js";
import { noteChangedCalibrations } from "./calibration-updates.js";
import { Batch, type Reads } from "./counting/batch.js";
import { type Case, type CaseEvent, caseIdOf, withEvent } from "./counting/case.js";
import { casePostings } from "./counting/case-postings.js";
import { type Account, account, correction, type Posting, reversed } from "./counting/posting.js";
import { mergedRun, type Run, runPostings } from "./counting/run.js";
import { type Additions, post } from "./rollups.js";
import {
  loadCases,
  loadRunPostings,
  loadRuns,
  saveCases,
  saveRunPostings,
  saveRuns,
  saveUnits,
  takeTurn,
} from "./store.js";

/** Counts events, each of which must be new. */
export async function ingest(tx: Transaction, events: readonly BusEvent<Reads>[]): Promise<Additions> {
  const batch = new Batch(events);
  takeTurn(tx);
  const postings = [...batch.postings, ...(await updateCases(tx, batch.caseEvents))];
  const additions = post(tx, await updateRuns(tx, batch.runs, postings));
  saveUnits(tx, batch.units);
  noteChangedCalibrations(tx, additions);
  return additions;
}

async function updateCases(tx: Transaction, events: readonly CaseEvent[]): Promise<Posting[]> {
  const named = events.map((event) => ({ id: caseIdOf(event), event }));
  const before = await loadCases(tx, [...new Set(named.map(({ id }) => id))]);
  const after = new Map<string, Case>();
  for (const { id, event } of named) after.set(id, withEvent(after.get(id) ?? before.get(id), event));
  saveCases(tx, after);
  return [...after].flatMap(([id, state]) => correction(casePostings(before.get(id)), casePostings(state)));
}

function levelOf(run: Run | undefined): Account {
  return account("level", run?.start?.level);
}

/** Returns the postings under their runs' levels, with those for the runs themselves and for levels that came late. */
async function updateRuns(tx: Transaction, news: ReadonlyMap<string, Run>, given: Posting[]): Promise<Posting[]> {
  const before = await loadRuns(tx, [...new Set([...news.keys(), ...given.flatMap(({ run }) => run || [])])]);
  const changed = new Map(
    [...news]
      .map(([id, run]) => [id, mergedRun(before.get(id), run)] as const)
      .filter(([id, run]) => JSON.stringify(run) !== JSON.stringify(before.get(id))),
  );
  const levelNow = (id: string): Account => levelOf(changed.get(id) ?? before.get(id));

  const relevelled = [...changed.keys()].filter((id) => levelNow(id) !== levelOf(before.get(id)));
  const moves = (await loadRunPostings(tx, relevelled)).flatMap((posting) => [
    reversed({ ...posting, accounts: [levelOf(before.get(posting.run))] }),
    { ...posting, accounts: [levelNow(posting.run)] },
  ]);
  const ofRuns = [...changed].flatMap(([id, run]) => correction(runPostings(id, before.get(id)), runPostings(id, run)));
  const postings = [...given, ...ofRuns];
  saveRuns(tx, changed);
  saveRunPostings(tx, postings);
  const levelled = postings.map((each) =>
    each.run === undefined ? each : { ...each, accounts: [...each.accounts, levelNow(each.run)] },
  );
  return [...moves, ...levelled];
}
