// A server that is as trusting as can be. It writes each line that it is sent to the file that it is given.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(process.argv[2], `${line}\n`);
  const { id, method, params } = JSON.parse(line);
  const how = params?.arguments?.how;
  if (how === "die") process.exit(3);
  if (id === undefined || how === "hang") continue;
  if (how === "progress") {
    send({
      method: "notifications/progress",
      params: { progressToken: params._meta.progressToken, progress: 0, total: 1 },
    });
  }
  if (method === "environment") send({ id, result: process.env });
  else if (params?.task) send({ id, result: { task: { taskId: "t1", status: "working" } } });
  else send({ id, result: { content: [], ...(how === "fail" && { isError: true }) } });
}
