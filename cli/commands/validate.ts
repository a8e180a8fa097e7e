import type { Command } from "commander";
import { findingLine, inspectConfig, refusal } from "../../platform/config/load.js";
import { configWarnings } from "../../policy/checks/warnings.js";
import type { Policy } from "../../policy/compile.js";
import { watchWarnings } from "../../policy/watch-warnings.js";
import { visible, visibleJson } from "../../schemas/visible.js";
import { counted } from "../offline/wording.js";
import { configOption, jsonOption } from "../options.js";

export function register(program: Command): void {
  program
    .command("validate")
    .description("report every problem in the configuration")
    .addOption(configOption())
    .addOption(jsonOption())
    .action(validate);
}

async function validate({ config, json }: { config: string; json?: boolean }): Promise<void> {
  const { policy, errors, locate } = await inspectConfig(config);
  const warnings = policy ? [...configWarnings(policy, new Date()), ...watchWarnings(policy)].map(locate) : [];
  if (json) console.log(visibleJson({ valid: policy !== undefined, version: policy?.version, errors, warnings }));
  if (!policy) throw refusal(errors);
  if (json) return;
  for (const warning of warnings) {
    console.error(visible(findingLine({ ...warning, message: `warning: ${warning.message}` })));
  }
  console.log(`${config} is valid: ${contents(policy)}.`);
}

function contents({ config: { tools, mandates, routes }, people }: Policy): string {
  return [
    counted(Object.keys(tools).length, "tool"),
    counted(mandates.length, "mandate"),
    counted(mandates.flatMap(({ clauses }) => clauses).length, "clause"),
    counted(people.names().length, "reviewer"),
    counted(routes.length, "route"),
  ].join(", ");
}
