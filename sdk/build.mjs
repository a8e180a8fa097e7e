// Builds sdk/dist, the content of escalation-bus-client. npm runs this after `npm ci`, and before it packs sdk/.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, posix, sep } from "node:path";

const root = dirname(import.meta.dirname);
const dist = join(import.meta.dirname, "dist");
const zod = join(root, "node_modules/zod");
const declarationsIn = (folder) => readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".d.ts"));

rmSync(dist, { recursive: true, force: true });
// The repository's own build checks these files' types, so this one only emits them.
const tsc = join(root, "node_modules/typescript/bin/tsc");
execFileSync(process.execPath, [tsc, "--project", import.meta.dirname, "--noCheck"], { stdio: "inherit" });
cpSync(join(root, "LICENSE"), join(dist, "LICENSE"));

// The client's types are inferred from the server's zod schemas, so the two can't drift apart. Depending on zod would
// add 8 MB of code that the client never runs, so the package carries zod's declarations alone.
for (const file of declarationsIn(dist)) {
  const copy = posix.relative(posix.dirname(file.replaceAll(sep, "/")), "zod/index.js");
  writeFileSync(join(dist, file), readFileSync(join(dist, file), "utf8").replaceAll('"zod"', `"${copy}"`));
}
const needed = declarationsIn(zod).filter((file) => /^v4.(classic|core|locales)/.test(file));
for (const file of ["LICENSE", "index.d.ts", ...needed]) cpSync(join(zod, file), join(dist, "zod", file));
