import { once } from "node:events";
import { createServer } from "node:http";

/** Addresses on this machine at which no bus answers as it should. */
export async function unusableBuses() {
  const listen = async (handler) => {
    const server = createServer(handler).listen(0, "127.0.0.1");
    await once(server, "listening");
    return { server, url: `http://127.0.0.1:${server.address().port}` };
  };
  const stopped = await listen();
  const hanging = await listen(() => {});
  const stranger = await listen((_, response) => response.end('{"status":"permitted","grant":"x"}'));
  stopped.server.close();
  return {
    urls: { stopped: stopped.url, hanging: hanging.url, stranger: stranger.url },
    stop() {
      for (const { server } of [hanging, stranger]) server.close().closeAllConnections();
    },
  };
}
