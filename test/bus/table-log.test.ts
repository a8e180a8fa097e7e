import { expect, it } from "vitest";
import { TABLE_BUS_MIGRATIONS, TableLog } from "../../platform/bus/table-log.js";
import { migrate } from "../../platform/db/migrate.js";
import { openDatabase } from "../support/database.js";
import { freshDatabaseUrl } from "../support/servers/index.js";

it("acknowledges a record only by a commit that waits for the disk", async (context) => {
  const db = await openDatabase(context, await freshDatabaseUrl(context));
  await migrate(db, TABLE_BUS_MIGRATIONS);
  await db.query("alter table bus.records add waited text default current_setting('synchronous_commit')");
  const log = await TableLog.open(db);
  await log.append([{ topic: "reminder-due", key: "ann", headers: {}, value: Buffer.from("{}") }]);
  expect(await db.query("select waited from bus.records")).toEqual([{ waited: "on" }]);
});
