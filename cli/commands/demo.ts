import type { Command } from "commander";

async function demo(): Promise<void> {
  console.error("Starting the six services in a temporary folder. Making a new database takes a few seconds.");
  const [{ openStage }, { tellStory }] = await Promise.all([import("./demo/stage.js"), import("./demo/story.js")]);
  const stage = await openStage();
  try {
    await tellStory(stage);
  } finally {
    await stage.stop();
  }
  console.log("\nNext: `escbus init` writes a mandate of your own, and `escbus serve` runs it.");
}

export function register(program: Command): void {
  program.command("demo").description("see the whole loop in a minute; it needs nothing but Node").action(demo);
}
