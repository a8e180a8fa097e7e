// Holds a database for a test that kills or suspends it, and runs each statement that it is sent.
import { pino } from "pino";
import { openPglite } from "../../dist/platform/db/pglite.js";

const db = await openPglite(process.argv[2], { log: pino({ enabled: false }) });
process.on("message", async ({ sql, durable }) => {
  const work = db.transaction((tx) => tx.query(sql), { durable });
  process.send(await work.catch((error) => error.constructor.name));
});
// A limit on the size of files stands in for a full disk, which sends no signal.
process.on("SIGXFSZ", () => {});
process.on("disconnect", () => db.close());
process.send("open");
