import { readdirSync } from "node:fs";
import { join } from "node:path";
import config from "../vitest.config.js";
import { needsServer } from "./support/needs-server.js";

const include = readdirSync(import.meta.dirname, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".test.ts") && !needsServer(join(import.meta.dirname, file)))
  .map((file) => `test/${file}`);

/** `npm run test:quick` runs every test file that needs no server. */
export default { ...config, test: { ...config.test, include } };
