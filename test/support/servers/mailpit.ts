import { join } from "node:path";
import { freePort, launch, removeFolder, type ServerProcess, scratchFolder, urlAnswers } from "./process.js";
import { mailpitProgram } from "./programs.js";

export interface MailpitUrls {
  smtpUrl: string;
  /** An origin: the messages are at `/api/v1/messages`. */
  apiUrl: string;
}

export async function startMailpit(): Promise<ServerProcess & MailpitUrls & { stop(): Promise<void> }> {
  const command = join(await mailpitProgram.folder(), "bin/mailpit");
  const folder = await scratchFolder("mailpit");
  const smtp = `127.0.0.1:${await freePort()}`;
  const api = `127.0.0.1:${await freePort()}`;
  const flags = ["--disable-version-check", "--smtp-disable-rdns", "--max", "0", "--database", "mail.db"];
  const server = await launch({
    command,
    args: ["--smtp", smtp, "--listen", api, ...flags],
    folder,
    probe: () => urlAnswers(`http://${api}/api/v1/messages?limit=1`),
  });
  return Object.assign(server, {
    smtpUrl: `smtp://${smtp}`,
    apiUrl: `http://${api}`,
    stop: () => server.kill().then(() => removeFolder(folder)),
  });
}
