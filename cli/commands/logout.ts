import type { Command } from "commander";
import type { Identity } from "../../schemas/roles.js";
import { inboxRoutes } from "../../schemas/routes/inbox.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";
import { parseIdentity } from "./key.js";

export function register(program: Command): void {
  withConnection(program.command("logout"))
    .description("end your web sessions in every browser, and your unused sign-in links")
    .argument("[role:name]", "with an operator's key: whose sessions to end", parseIdentity)
    .addOption(jsonOption())
    .action(async (person: Identity | undefined, options: ConnectionOptions & { json?: boolean }) => {
      const bus = connect(options, person ? "operator" : "reviewer");
      const ended = await bus.call(inboxRoutes.endSessions, { body: { person } });
      if (options.json) console.log(JSON.stringify(ended));
      else console.error(`Every web session and sign-in link of ${ended.subject} has ended.`);
    });
}
