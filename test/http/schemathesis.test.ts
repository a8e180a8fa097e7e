import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ROUTES } from "../../schemas/routes/catalogue.js";
import { CONFIG } from "../audit/record.js";
import { startBus } from "../support/bus.js";
import { pythonPath } from "../support/servers/index.js";

const CHECKS = [
  "not_a_server_error",
  "status_code_conformance",
  "content_type_conformance",
  "response_schema_conformance",
  "negative_data_rejection",
];
const EXAMPLES = process.env.TEST_FUZZ_EXAMPLES ?? "8";
const NAMES = { agent: "bank-1", reviewer: "dana" };

it("answers generated requests as its OpenAPI document says", { timeout: 600_000 }, async (context) => {
  const python = await pythonPath(context);
  const bus = await startBus({ config: CONFIG });
  context.onTestFinished(() => bus.stop());
  const keyed = Object.entries(ROUTES).filter(([, { roles }]) => roles.length > 0);
  const settings = keyed.map(([id, { roles }]) => {
    const key = bus.key(`${roles[0]}:${NAMES[roles[0]] ?? "fuzz"}`);
    const wait = id === "propose" || id === "getProposal" ? 'parameters = { "query.wait" = 0 }\n' : "";
    return `[[operations]]\ninclude-operation-id = "${id}"\nheaders = { Authorization = "Bearer ${key}" }\n${wait}`;
  });
  writeFileSync(join(bus.dataFolder, "schemathesis.toml"), settings.join("\n"));

  const args = [
    ...["-m", "schemathesis.cli", "run", `${bus.url}/openapi.json`, "--no-color", "--checks", CHECKS.join()],
    ...["--phases", "fuzzing", "--mode", "all", "--seed", "7420", "--max-examples", EXAMPLES, "--no-shrink"],
    ...["--generation-database", "none", "--suppress-health-check", "all"],
  ];
  const { code, output } = await new Promise((resolve) =>
    execFile(python, args, { cwd: bus.dataFolder, signal: context.signal }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, output: stdout + stderr }),
    ),
  );
  expect(code, output).toBe(0);
  // It leaves out the route that it read the document from.
  expect(output).toContain(`Tested: ${Object.keys(ROUTES).length - 1}`);
  expect(output).not.toMatch(/Authentication failed|Missing authentication/);
  expect(bus.logs.filter(({ level }) => level >= 50)).toEqual([]);
  if (process.env.TEST_FUZZ_EXAMPLES) console.log(output);
});
