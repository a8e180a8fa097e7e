import { defineConfig } from "vitest/config";
import { SlowestFirst } from "./test/support/slowest-first.js";

export default defineConfig({
  oxc: { jsx: { runtime: "automatic", importSource: "preact" } },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/servers/global-setup.ts",
    reporters: ["default", "./test/support/skips-reporter.ts"],
    sequence: { sequencer: SlowestFirst },
    // Tests often wait for a timer or a server, so a third worker keeps two cores busy.
    maxWorkers: 3,
    // Loading the services takes seconds, so a worker loads them once for all of its files.
    isolate: false,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    teardownTimeout: 30_000,
    expect: { poll: { timeout: 20_000 } },
  },
});
