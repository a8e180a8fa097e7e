import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { chown, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pg from "pg";
import { freePort, launch, removeFolder, type ServerProcess, scratchFolder } from "./process.js";
import { isRoot, postgresql, run } from "./programs.js";

export const NOBODY = 65534;

export interface PostgresServer extends ServerProcess {
  /** A superuser's, to the database `postgres`. */
  url: string;
  stop(): Promise<void>;
}

export async function execute(url: string, sql: string): Promise<void> {
  const client = new pg.Client(url);
  client.on("error", () => {});
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

/** Makes an empty database on the server at `serverUrl`, and gives its URL. */
export async function createDatabase(serverUrl: string): Promise<string> {
  const name = `escbus_test_${randomBytes(6).toString("hex")}`;
  await execute(serverUrl, `create database ${name}`);
  return Object.assign(new URL(serverUrl), { pathname: name }).href;
}

/** `kill()` and `restart()` are an immediate shutdown: no checkpoint, and crash recovery at the next start. */
export async function startPostgres(): Promise<PostgresServer> {
  const home = await postgresql.folder();
  const folder = await scratchFolder("postgres");
  const port = await freePort();
  const user = isRoot ? { uid: NOBODY, gid: NOBODY } : {};
  if (isRoot) await chown(folder, NOBODY, NOBODY);
  const password = randomBytes(9).toString("hex");
  await writeFile(join(folder, "password"), password);
  const init = [
    "-D",
    "data",
    "-U",
    "postgres",
    "--pwfile=password",
    "-A",
    "scram-sha-256",
    "-E",
    "UTF8",
    "--no-locale",
  ];
  await run(join(home, "bin/initdb"), [...init, "--no-sync"], { cwd: folder, ...user });
  const hasStatistics = ["lib", "lib/postgresql"].some((lib) => existsSync(join(home, lib, "pg_stat_statements.so")));
  const settings = [
    `port=${port}`,
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=300",
    "fsync=on",
    ...(hasStatistics ? ["shared_preload_libraries=pg_stat_statements"] : []),
  ];
  const url = `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  const server = await launch({
    command: join(home, "bin/postgres"),
    args: ["-D", "data", ...settings.flatMap((setting) => ["-c", setting])],
    folder,
    options: user,
    killSignal: "SIGQUIT",
    probe: () => execute(url, "select"),
  });
  return Object.assign(server, { url, stop: () => server.kill().then(() => removeFolder(folder)) });
}
