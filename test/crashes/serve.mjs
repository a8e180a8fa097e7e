// The built services, in the working folder. After SIGUSR2 the process kills itself at the point that `crash-at` names.
import { readFileSync, writeSync } from "node:fs";
import { createLog } from "../../dist/platform/telemetry/log.js";
import { SERVICE_NAMES } from "../../dist/schemas/roles.js";
import { startServices } from "../../dist/services/main.js";

// A limit on the size of files stands in for a full disk, which sends no signal.
process.on("SIGXFSZ", () => {});

let armed = {};
process.on("SIGUSR2", () => {
  armed = JSON.parse(readFileSync("crash-at", "utf8"));
});

await startServices(SERVICE_NAMES, {
  configPath: "escbus.json",
  dataFolder: ".",
  host: "127.0.0.1",
  port: Number(process.argv[2]),
  env: process.env,
  log: await createLog(process.env, "warn"),
  onCrashPoint(point) {
    if (point !== armed.point || armed.passes-- > 0) return;
    writeSync(2, `crashed at ${point}\n`);
    process.kill(process.pid, "SIGKILL");
  },
});
