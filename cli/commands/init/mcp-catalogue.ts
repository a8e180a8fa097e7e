import { Client, type Tool as McpTool } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Tool } from "../../../schemas/config.js";
import { UserError } from "../../../schemas/user-error.js";
import { shortened, visibleJson, visibleLine } from "../../../schemas/visible.js";
import { IMPLEMENTATION, serverEnvironment } from "../mcp/server-process.js";

const ANSWER_TIMEOUT_MS = 60_000;
/** This is stricter than the catalogue, because a `*` in a name would make its entry cover other tools. */
const PLAIN_NAME = /^(?!__proto__$)[\w./:-]{1,128}$/;
const PATH_ARGUMENTS = ["path", "file_path", "filePath", "destination"];
const URL_ARGUMENTS = ["url"];
const SECRET_ARGUMENT = /(password|passphrase|secret|api_?key|(access|auth)_?token)$/i;

const HEADER = `# A draft, made from what an MCP server says of its own tools. The server may be wrong, or lie:
# read each entry, then run "escbus validate". A tool that is not listed here is denied.
`;

const PEOPLE = `reviewers:
  me: {} # add email or slack to be told

routes:
  - id: everything
    tiers: [{ reviewers: [me], wait: 4h }]
`;

async function listTools([program, ...args]: string[]): Promise<McpTool[]> {
  if (!program) throw new UserError("Name the server after --, as in: escbus init --from-mcp -- npx SERVER.");
  const client = new Client(IMPLEMENTATION, { versionNegotiation: { mode: "auto", probe: { timeoutMs: 10_000 } } });
  try {
    const transport = new StdioClientTransport({ command: program, args, env: serverEnvironment() });
    await client.connect(transport, { timeout: ANSWER_TIMEOUT_MS });
    return (await client.listTools(undefined, { timeout: ANSWER_TIMEOUT_MS })).tools;
  } catch (error) {
    const cause = shortened(visibleLine((error as Error).message), 300);
    throw new UserError(`${program} did not list its tools (${cause}). Check that it starts an MCP server on stdio.`);
  } finally {
    await client.close();
  }
}

function entryOf({ annotations = {}, inputSchema }: McpTool): Tool {
  const properties = Object.entries(inputSchema.properties ?? {});
  const texts = properties.flatMap(([name, schema]) => (Object(schema).type === "string" ? [name] : []));
  const path = PATH_ARGUMENTS.find((name) => texts.includes(name));
  const url = URL_ARGUMENTS.find((name) => texts.includes(name));
  const secret = texts.filter((name) => PLAIN_NAME.test(name) && SECRET_ARGUMENT.test(name));
  const reads = annotations.readOnlyHint === true;
  const writes = path ? "file" : "record";
  return {
    kind: reads ? "read" : writes,
    ...(url && { target: `args.${url}`, target_type: "url" }),
    ...(path && { target: `args.${path}`, target_type: "path" }),
    // MCP's own default: a tool is destructive unless it says otherwise.
    ...(!reads && annotations.destructiveHint !== false && { irreversible: true }),
    ...(secret.length > 0 && { secret }),
  };
}

/** The server's text is only ever a one-line comment, or a JSON string, which YAML reads the same way. */
function entryLines(tool: McpTool): string[] {
  const comment = (text: string): string => `  # ${shortened(visibleLine(text.replace(/\s+/g, " ").trim()), 110)}`;
  if (!PLAIN_NAME.test(tool.name)) return [comment(`Left out for its unusual name, and so denied: ${tool.name}`)];
  const fields = Object.entries(entryOf(tool)).map(([field, value]) => `${field}: ${visibleJson(value)}`);
  return [
    ...(tool.description ? [comment(`The server says: ${tool.description}`)] : []),
    `  ${visibleJson(tool.name)}: { ${fields.join(", ")} }`,
  ];
}

const MANDATES = `mandates:
  - mandate_id: mcp
    agents: ["*"]
    default: escalate # every call asks a person, until a clause permits it
    clauses:
      # Once you agree with each "read" above, change this effect to permit.
      - { id: reads, effect: escalate, match: { kind: [read] } }
`;

/** Drafts a whole configuration for the tools of the server that `command` starts. It permits nothing on the server's word. */
export async function draftFromMcp(command: string[]): Promise<string> {
  const tools = [...new Map((await listTools(command)).map((tool) => [tool.name, tool])).values()];
  if (!tools.some(({ name }) => PLAIN_NAME.test(name))) {
    throw new UserError(`${command[0]} lists no tool with a usable name, so there is no catalogue to draft.`);
  }
  return [HEADER, "tools:", ...tools.flatMap(entryLines), "", MANDATES, PEOPLE].join("\n");
}
