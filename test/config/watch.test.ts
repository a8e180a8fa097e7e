import { appendFileSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { loadPolicy } from "../../platform/config/load.js";
import { watchPolicy } from "../../platform/config/watch.js";
import { CONFIG, folderWith } from "./folder.js";

const named = (id) => CONFIG.replace("mandate_id: m", `mandate_id: ${id}`);

/** What the watcher reports, as it comes: the last mandate's id and its number of clauses, or a refusal. */
async function watched(path) {
  const reports = [];
  const stop = watchPolicy(path, {
    version: (await loadPolicy(path)).version,
    onLoaded: ({ mandates }) => reports.push(`${mandates.at(-1).ref.id}:${mandates.at(-1).source.clauses.length}`),
    onRefused: () => reports.push("refused"),
  });
  onTestFinished(stop);
  return reports;
}

it("follows a save by rename, a broken file, a missing one and their repair", async () => {
  const path = join(folderWith({ "escbus.yaml": CONFIG }), "escbus.yaml");
  const reports = await watched(path);
  writeFileSync(`${path}.tmp`, named("saved"));
  renameSync(`${path}.tmp`, path);
  await expect.poll(() => reports).toEqual(["saved:3"]);
  writeFileSync(path, "tools: [");
  await expect.poll(() => reports).toEqual(["saved:3", "refused"]);
  rmSync(path);
  await expect.poll(() => reports).toEqual(["saved:3", "refused", "refused"]);
  writeFileSync(path, named("saved"));
  await expect.poll(() => reports).toEqual(["saved:3", "refused", "refused", "saved:3"]);
});

it("follows a swapped symlink, as Kubernetes updates a ConfigMap", async () => {
  const folder = folderWith();
  for (const id of ["one", "two"]) {
    mkdirSync(join(folder, id));
    writeFileSync(join(folder, id, "escbus.yaml"), named(id));
    symlinkSync(id, join(folder, `..data_${id}`));
  }
  renameSync(join(folder, "..data_one"), join(folder, "..data"));
  symlinkSync("..data/escbus.yaml", join(folder, "escbus.yaml"));
  const reports = await watched(join(folder, "escbus.yaml"));
  renameSync(join(folder, "..data_two"), join(folder, "..data"));
  await expect.poll(() => reports).toEqual(["two:3"]);
});

it("follows a mandate file, and takes none of the valid parts of one that is still being written", async () => {
  const clause = (id) => `  - { id: c${id}, effect: deny, match: { verb: [pay] } }\n`;
  const folder = folderWith({
    "escbus.yaml": CONFIG.replace("reviewers:\n", "  - { agents: [b], file: b.yaml }\nreviewers:\n"),
    "b.yaml": `mandate_id: b\ndefault: escalate\nclauses:\n${clause(0)}`,
  });
  const reports = await watched(join(folder, "escbus.yaml"));
  for (let id = 1; id < 60; id++) {
    appendFileSync(join(folder, "b.yaml"), clause(id));
    // The slow writer is what is being tested.
    await sleep(25);
  }
  await expect.poll(() => reports).toEqual(["b:60"]);
});
