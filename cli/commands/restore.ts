import type { Command } from "commander";
import { kafkaSettings } from "../../platform/bus/kafka/settings.js";
import { returnToOutboxes } from "../../platform/bus/table-handover.js";
import { TABLE_BUS_MIGRATIONS } from "../../platform/bus/table-log.js";
import { migrationsOf } from "../../platform/bus/tables.js";
import type { BackupHeader } from "../../platform/db/backup-format.js";
import type { Transaction } from "../../platform/db/database.js";
import { restoreBackup } from "../../platform/db/restore.js";
import { SERVICE_NAMES } from "../../schemas/roles.js";
import { loadServices } from "../../services/main.js";
import { fileLines } from "../file-lines.js";
import { dataOption, jsonOption } from "../options.js";
import { withStore } from "../store.js";

interface Options {
  data: string;
  move?: boolean;
  json?: boolean;
}

/** Fits the restored data to the bus that it will run on, and returns what the operator must know. */
async function settle(tx: Transaction, { versions }: BackupHeader, move: boolean): Promise<string[]> {
  const kafka = kafkaSettings(process.env);
  const fromKafka = !versions.some(({ schema }) => schema === TABLE_BUS_MIGRATIONS.schema);
  const notes = ["Start the bus with the secret that it had, or its keys stop working: the backup does not hold it."];
  if (!move) {
    // The backup can't know which grants have been used since it was taken.
    tx.write('insert into "authorization".fence (not_before) values (clock_timestamp())');
    notes.push("Every grant issued until now is revoked, so that none runs twice. Agents must propose again.");
  }
  if (kafka) {
    const returned = await returnToOutboxes(tx);
    if (returned > 0) notes.push(`${returned} events that were still to be handled go to Kafka at the next start.`);
  }
  if (kafka && !move) {
    const groups = SERVICE_NAMES.map((name) => kafka.topicPrefix + name).join(", ");
    notes.push(`Before you start, reset these consumer groups to the earliest offset, or they skip events: ${groups}.`);
  }
  if (!kafka && fromKafka) notes.push("This backup is from a bus on Kafka. Events that it had yet to read stay there.");
  return notes;
}

async function restore(file: string, { data, move = false, json }: Options): Promise<void> {
  const migrations = [...(await loadServices()).flatMap(migrationsOf), TABLE_BUS_MIGRATIONS];
  let notes: string[] = [];
  const summary = await withStore(data, "create", (db) =>
    restoreBackup(db, fileLines(file), migrations, async (tx, header) => {
      notes = await settle(tx, header, move);
    }),
  );
  if (json) console.log(JSON.stringify({ ...summary, notes }));
  console.error(
    [`Restored ${summary.rows} rows of ${summary.tables} tables, as of ${summary.at}.`, ...notes].join("\n"),
  );
}

export function register(program: Command): void {
  program
    .command("restore")
    .description("load a backup into an empty store, embedded or PostgreSQL")
    .argument("<file>", "- for standard input")
    .option("--move", "the source was stopped for good before the backup, so its unused grants stay good")
    .addOption(dataOption())
    .addOption(jsonOption())
    .action(restore);
}
