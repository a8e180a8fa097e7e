import config from "../../vitest.config.js";

/** The script starts its bus as the tests do, so vitest runs it. No run of the tests includes it. */
export default { ...config, test: { ...config.test, include: ["test/compatibility/make-fixture.ts"] } };
