import { type Command, InvalidArgumentError, Option } from "commander";
import { analyticsRoutes, Bound, Facet, Grouping, Selection } from "../../schemas/routes/analytics.js";
import { visibleJson } from "../../schemas/visible.js";
import { fullSummary, summaryCsv } from "../../services/analytics/csv.js";
import { type ConnectionOptions, connect, withConnection } from "../connection.js";
import { dataOption, jsonOption } from "../options.js";
import { groupedText, overviewText, runText } from "./report/text.js";

interface Options extends ConnectionOptions, Selection {
  all?: boolean;
  by?: Grouping;
  csv?: boolean;
  json?: boolean;
}

const DEFAULT_SINCE = "7d";

function parseBound(text: string): string {
  const { error } = Bound.safeParse(text);
  if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}.`);
  return text;
}

async function report(options: Options): Promise<void> {
  const { all, by, csv, json, until } = options;
  const bus = connect(options, "operator");
  const query = {
    ...Object.fromEntries(Selection.keyof().options.map((name) => [name, options[name]])),
    since: options.since ?? (all || until ? undefined : DEFAULT_SINCE),
  };
  if (!by && !csv) {
    const overview = await bus.call(analyticsRoutes.overview, { query });
    return console.log(json ? visibleJson(overview) : overviewText(overview));
  }
  const summary = await fullSummary<never>((more) =>
    bus.call(analyticsRoutes.summary, { query: { ...query, by, ...more } }),
  );
  if (csv) process.stdout.write(summaryCsv(summary, by));
  else if (by) console.log(json ? visibleJson(summary) : groupedText(summary, by));
}

async function showRun(agent: string, run: string, options: Options): Promise<void> {
  const view = await connect(options, "operator").call(analyticsRoutes.run, { params: { agent, run } });
  console.log(options.json ? visibleJson(view) : runText(view));
}

export function register(program: Command): void {
  const command = withConnection(program.command("report"))
    .description("show rates, what review is worth, and advice")
    .option("--since <time>", `a time, a date or a time ago (default: ${DEFAULT_SINCE})`, parseBound)
    .option("--until <time>", "the same; exclusive", parseBound)
    .addOption(new Option("--all", "since the beginning").conflicts("since"))
    .addOption(new Option("--by <grouping>", "a row for each").choices(Grouping.options))
    .addOption(new Option("--csv", "print the summary as CSV").conflicts("json"))
    .addOption(jsonOption())
    .action(report);
  for (const facet of Facet.options) command.option(`--${facet} <name>`, `only this ${facet}`);

  // Commander gives an option that both commands have to the outer one, wherever it stands.
  withConnection(command.command("run"))
    .description("show one run: its level, its units and their workers")
    .argument("<agent>")
    .argument("<run>")
    .addOption(jsonOption())
    .action((agent: string, run: string, _, self: Command) => showRun(agent, run, self.optsWithGlobals()));
  command
    .command("rebuild")
    .description("replace every figure with what an audit export gives")
    .argument("<file>", "from `escbus audit export`")
    .option("--partial", "accept an export that lacks events which were counted, or whose bodies were dropped")
    .option("--unverified", "don't check the export against this bus's secret")
    .addOption(dataOption())
    .addOption(jsonOption())
    .action(async (file: string, _, self: Command) =>
      (await import("./report/rebuild.js")).rebuildFrom(file, self.optsWithGlobals()),
    );
}
