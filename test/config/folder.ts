import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

export const CONFIG = `tools:
  "get_*": { kind: read }
  pay: { kind: transaction, counterparty: args.to, amount: args.amount, currency: EUR }
  login: { kind: credential_use, secret: [password] }
  Bash: { kind: process, shell: args.command }
mandates:
  - mandate_id: m
    agents: ["a-*"]
    default: escalate
    clauses:
      - { id: reads, effect: permit, match: { kind: [read] } }
      - id: small
        effect: permit
        match:
          verb: [pay]
          max_amount: { value: "100", currency: EUR }
      - { id: last, effect: deny, match: { verb: [login] }, note: Пароль не меняем. }
reviewers:
  dana: { email: dana@example.com, teams: [finance] }
routes:
  - { id: rest, tiers: [{ reviewers: [dana], wait: 4h }] }
`;

/** A folder with these files, removed when the test ends. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "escbus-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}
