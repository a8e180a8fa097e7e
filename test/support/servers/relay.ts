import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export interface Relay {
  /** The URL that was given, through the relay. */
  url: string;
  /** How often a client has spoken after the server did. */
  roundTrips: number;
  /** While set, bytes vanish and connections stay open. */
  silent: boolean;
  cut(): void;
  stop(): void;
}

/** A TCP relay in front of a server, for counting round trips and for losing connections. */
export async function startRelay(url: string): Promise<Relay> {
  const target = new URL(url);
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const upstream = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    let lastSpeaker = upstream;
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      sockets.add(from);
      from.on("data", (bytes) => {
        if (from === client && lastSpeaker === upstream) relay.roundTrips++;
        lastSpeaker = from;
        if (!relay.silent) to.write(bytes);
      });
      from.on("end", () => relay.silent || to.end());
      from.on("error", () => {});
      from.on("close", () => {
        sockets.delete(from);
        to.end();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay: Relay = {
    url: Object.assign(new URL(url), { host: `127.0.0.1:${(server.address() as AddressInfo).port}` }).href,
    roundTrips: 0,
    silent: false,
    cut() {
      for (const socket of sockets) socket.destroy();
    },
    stop() {
      server.close();
      relay.cut();
    },
  };
  return relay;
}
