#!/usr/bin/env node
const [command, ...rest] = process.argv.slice(2);

// The hook starts for every tool call, and must answer even when its arguments are wrong, so it bypasses the parser.
if (command === "hook" && rest[0] === "claude-code" && !rest.includes("--help")) {
  await (await import("./commands/hook/claude-code.js")).run(rest.slice(1));
} else {
  await (await import("./main.js")).main(command);
}
