import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** Takes the fixture's notifications, so that it has deliveries in it. `config` points its webhook here. */
export async function startWebhookSink(config) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await text(request));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const webhooks = [{ id: "hook", url: `http://127.0.0.1:${server.address().port}/`, secret_env: "HOOK_SECRET" }];
  return {
    bodies,
    config: { ...config, webhooks },
    env: { HOOK_SECRET: Buffer.from("a-webhook-secret-for-the-fixture").toString("base64") },
    stop: () => void server.close(),
  };
}
