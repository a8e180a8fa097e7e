// Runs a command inside a new network namespace. Each port that is named leads, through a socket file, to a test's server.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";

const [sockets, command, ...args] = process.argv.slice(2);
execFileSync("ip", ["link", "set", "lo", "up"]);
if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("This must have no network but loopback.");

for (const [port, path] of Object.entries(JSON.parse(sockets))) {
  const server = createServer((near) => {
    const far = connect(path).on("error", () => near.destroy());
    near.on("error", () => far.destroy());
    near.pipe(far).pipe(near);
  });
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
}
const [code] = await once(spawn(command, args, { stdio: "inherit" }), "exit");
process.exit(code ?? 1);
