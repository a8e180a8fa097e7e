import { chown, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pgbouncerPath } from "./index.js";
import { execute, NOBODY } from "./postgres.js";
import { freePort, launch, removeFolder, scratchFolder } from "./process.js";
import { isRoot } from "./programs.js";

/** PgBouncer in front of the database at `databaseUrl`. `settings` are lines of its `[pgbouncer]` section. */
export async function startPgBouncer(
  databaseUrl: string,
  settings: string[],
): Promise<{ url: string; stop(): Promise<void> }> {
  const target = new URL(databaseUrl);
  const [folder, port] = [await scratchFolder("pgbouncer"), await freePort()];
  const login = `user=${decodeURIComponent(target.username)} password=${decodeURIComponent(target.password)}`;
  const name = target.pathname.slice(1);
  const lines = [
    "[databases]",
    `${name} = host=${target.hostname} port=${target.port || 5432} ${login}`,
    "[pgbouncer]",
    ...["listen_addr = 127.0.0.1", `listen_port = ${port}`, "unix_socket_dir =", "auth_type = any", ...settings],
  ];
  await writeFile(join(folder, "pgbouncer.ini"), `${lines.join("\n")}\n`);
  // It refuses to run as root.
  if (isRoot) await chown(folder, NOBODY, NOBODY);
  const url = Object.assign(new URL(databaseUrl), { host: `127.0.0.1:${port}` }).href;
  const server = await launch({
    command: await pgbouncerPath(),
    args: ["pgbouncer.ini"],
    folder,
    options: isRoot ? { uid: NOBODY, gid: NOBODY } : {},
    probe: () => execute(url, "select"),
  });
  return { url, stop: () => server.kill().then(() => removeFolder(folder)) };
}
