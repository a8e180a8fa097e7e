import type { Command } from "commander";
import { authorizationRoutes } from "../../schemas/routes/authorization.js";
import { visibleJson } from "../../schemas/visible.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";

export function register(program: Command): void {
  withConnection(program.command("revoke"))
    .description("revoke a grant that has not been used; for its approver or an operator")
    .argument("<grant>", "the grant's id, which `show` prints")
    .addOption(jsonOption())
    .action(async (grant_id: string, options: ConnectionOptions & { json?: boolean }) => {
      const use = await connect(options, "operator").call(authorizationRoutes.revoke, { params: { grant_id } });
      console.log(options.json ? visibleJson(use) : `${use.grant_id} is ${use.status}, and can't be redeemed.`);
    });
}
