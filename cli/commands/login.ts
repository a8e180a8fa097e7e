import type { Command } from "commander";
import { inboxRoutes } from "../../schemas/routes/inbox.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";

export function register(program: Command): void {
  withConnection(program.command("login"))
    .description("print a link that signs you in to the web inbox")
    .addOption(jsonOption())
    .action(async (options: ConnectionOptions & { json?: boolean }) => {
      const link = await connect(options, "reviewer").call(inboxRoutes.signInLink, { body: {} });
      console.log(options.json ? JSON.stringify(link) : link.url);
      if (!options.json) console.error(`Open it in a browser. It works once, until ${link.expires_at}.`);
    });
}
