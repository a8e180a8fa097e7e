import { pino } from "pino";
import { expect, it } from "vitest";
import { TABLE_BUS_MIGRATIONS, TableLog } from "../../platform/bus/table-log.js";
import { migrate } from "../../platform/db/migrate.js";
import { openPostgres } from "../../platform/db/postgres.js";
import { freshDatabaseUrl } from "../support/servers/index.js";

it("acknowledges a record only by a commit that waits for the disk", async (context) => {
  const db = await openPostgres(await freshDatabaseUrl(context), { log: pino({ enabled: false }) });
  context.onTestFinished(() => db.close());
  await migrate(db, TABLE_BUS_MIGRATIONS);
  await db.query("alter table bus.records add waited text default current_setting('synchronous_commit')");
  const log = await TableLog.open(db);
  await log.append([{ topic: "reminder-due", key: "ann", headers: {}, value: Buffer.from("{}") }]);
  expect(await db.query("select waited from bus.records")).toEqual([{ waited: "on" }]);
});
