// The only holder of the bank's credentials. Run it with the key of executor:payments.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { demandGrant } from "escalation-bus";

const pay = demandGrant("send_money", async (payment: { recipient: string; amount: number }, { grant_id }) => {
  // The call to the bank goes here, with `grant_id` as its idempotency key.
  console.log(`Sent ${payment.amount} EUR to ${payment.recipient}.`);
  return { receipt: grant_id };
});

const STATUS: Record<string, number> = { grant_refused: 403, error: 503 };

const server = createServer(async (request, response) => {
  const result = await pay(request.headers["escbus-grant"], await json(request).catch(() => undefined));
  response.writeHead(result.ok ? 200 : (STATUS[result.status] ?? 502), { "content-type": "application/json" });
  response.end(JSON.stringify(result.ok ? result.value : { message: result.message }));
}).listen(Number(process.env.PORT ?? 7500), "127.0.0.1", () => {
  console.error(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
