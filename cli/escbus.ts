#!/usr/bin/env node
const [command, host, ...rest] = process.argv.slice(2);

// The hook starts for every tool call, and must answer even when its arguments are wrong, so it bypasses the parser.
if (
  command === "hook" &&
  (host === "claude-code" || host === "codex" || host === "gemini") &&
  !rest.includes("--help")
) {
  await (await import("./commands/hook/claude-code.js")).run(host, rest);
} else {
  await (await import("./main.js")).main(command);
}
