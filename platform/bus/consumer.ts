import type { BusEvent, NewEvent } from "../../schemas/events/envelope.js";
import { KEY_ID_HEADER } from "../../schemas/events/envelope.js";
import { isolatingFaults } from "../db/isolate.js";
import { toDeadLetter } from "./dead-letters.js";
import type { RecordOpener } from "./record-opener.js";
import { unseen } from "./seen.js";
import type { Consumer, ServiceContext } from "./service.js";
import type { BusRecord, ReceivedRecord } from "./transport.js";

interface Arrival {
  record: ReceivedRecord;
  event: BusEvent;
}

/** Handles one batch of records for a service, and returns those that it could not use, as dead letters. */
export async function consumeBatch(
  service: string,
  { commit, clock, log }: ServiceContext,
  consumer: Consumer,
  records: readonly ReceivedRecord[],
  open: RecordOpener,
): Promise<BusRecord[]> {
  const arrivals: Arrival[] = [];
  const answers: NewEvent[] = [];
  const deadLetters: BusRecord[] = [];
  const bury = (record: ReceivedRecord, reason: string): void => {
    log.warn({ topic: record.topic, position: record.position, reason }, "a record goes to the dead-letter topic");
    deadLetters.push(toDeadLetter(record, service, reason, clock.now()));
  };

  const ownKeyId = `service:${service}.`;
  for (const record of records) {
    // What a service wrote, it has already acted on. Skipping needs no proof: a forger gains only being ignored.
    if (record.headers[KEY_ID_HEADER]?.startsWith(ownKeyId)) continue;
    const opened = open(record);
    if ("event" in opened) {
      arrivals.push({ record, event: opened.event });
      continue;
    }
    const answer = opened.invalid && consumer.refuse?.(opened.invalid);
    if (answer) answers.push(answer);
    else bury(record, opened.reason);
  }

  if (answers.length > 0) await commit(async (tx) => tx.emit(...answers));
  await isolatingFaults(
    arrivals,
    (batch) =>
      commit(async (tx) => {
        const events = await unseen(
          tx,
          service,
          batch.map(({ event }) => event),
          consumer.idempotent,
        );
        if (events.length > 0) await consumer.handle(tx, events);
      }),
    ({ record, event }, err) => {
      log.error({ err, event: event.name, id: event.id }, "an event could not be handled");
      bury(record, "failed: the service could not handle it; its log has the error");
    },
  );
  return deadLetters;
}
