import { Argument, type Command } from "commander";
import { OutcomeBody } from "../../schemas/grant.js";
import { authorizationRoutes } from "../../schemas/routes/authorization.js";
import { visibleJson } from "../../schemas/visible.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { jsonOption } from "../options.js";

type Options = ConnectionOptions & Omit<OutcomeBody, "result"> & { json?: boolean };

export function register(program: Command): void {
  withConnection(program.command("outcome"))
    .description("record how a redeemed action went, which releases it if it was held as unknown")
    .argument("<grant>", "the grant's id")
    .addArgument(new Argument("<result>").choices(OutcomeBody.shape.result.options))
    .option("--detail <text>", "what was found")
    .option("--reference <text>", "its id in the system that it acted on")
    .addOption(jsonOption())
    .action(async (grant_id: string, result: OutcomeBody["result"], options: Options) => {
      const body = { result, detail: options.detail, reference: options.reference };
      const use = await connect(options, "operator").call(authorizationRoutes.reportOutcome, {
        params: { grant_id },
        body,
      });
      console.log(options.json ? visibleJson(use) : `The outcome of ${use.grant_id} is recorded as ${result}.`);
    });
}
