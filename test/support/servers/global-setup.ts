import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { catalogue, obtain, obtainable, remedy, type ServerName } from "./catalogue.js";
import type { Started } from "./containers.js";
import { removeFolder, scratchFolder } from "./process.js";

/** Starts nothing until a test asks. Test files run in processes of their own, so they ask over HTTP, and share the answer. */
export default async function setup(): Promise<() => Promise<void>> {
  const started = new Map<ServerName, Promise<Started>>();
  const failures = new Map<ServerName, string>();
  const dispatcher = createServer(async (request, response) => {
    const name = request.url?.slice(1) as ServerName;
    if (!started.has(name)) started.set(name, obtain(name));
    try {
      response.end(JSON.stringify((await started.get(name))?.values));
    } catch (error) {
      failures.set(name, (error as Error).message);
      response.writeHead(503).end((error as Error).message);
    }
  });
  await once(dispatcher.listen(0, "127.0.0.1"), "listening");
  const scratch = await scratchFolder("run");
  process.env.TEST_SERVER_DESK = `http://127.0.0.1:${(dispatcher.address() as AddressInfo).port}`;
  process.env.TEST_SCRATCH = scratch;

  return async () => {
    dispatcher.close().closeAllConnections();
    await Promise.allSettled([...started.values()].map(async (server) => (await server).stop?.()));
    await removeFolder(scratch);
    for (const name of Object.keys(catalogue) as ServerName[]) {
      const reason = obtainable(name) ? failures.get(name)?.split("\n")[0] : remedy(name);
      if (reason) console.log(`Left out: every test that needs ${name} (${reason}).`);
    }
  };
}
