import { randomUUID } from "node:crypto";
import { vi } from "vitest";
import { Keyring } from "../../platform/keys/keyring.js";
import { urlAnswers } from "./servers/process.js";

export function untilReady(url) {
  return vi.waitFor(() => urlAnswers(`${url}/readyz`), { timeout: 60_000, interval: 20 });
}

/** Keys for a bus, and plain HTTP callers that hold them. Every call resolves to `{ status, headers, body }`. */
export function callers(url, secret) {
  const keyring = new Keyring([secret]);
  const key = (source, serial = 1) => {
    const [role, name] = source.split(":");
    return keyring.issue({ role, name }, serial);
  };

  function as(source) {
    async function send(method, path, body, headers = {}) {
      const response = await fetch(`${url}${path}`, {
        method,
        headers: { authorization: `Bearer ${key(source)}`, "content-type": "application/json", ...headers },
        body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
      });
      const json = /[/+]json/.test(response.headers.get("content-type") ?? "");
      return { status: response.status, headers: response.headers, body: await response[json ? "json" : "text"]() };
    }
    const okBody = async (call) => {
      const { status, body } = await call;
      if (status >= 300) throw new Error(`${source} got ${status}: ${JSON.stringify(body)}`);
      return body;
    };
    return {
      send,
      get: (path) => send("GET", path),
      post: (path, body, headers) => send("POST", path, body, headers),
      put: (path, body) => send("PUT", path, body),
      /** Resolves to the proposal's state. */
      propose: (action, more = {}) => okBody(send("POST", "/v1/proposals", { id: randomUUID(), action, ...more })),
      /** Resolves to the state once it is no longer pending. */
      decided: (state) => okBody(send("GET", `/v1/proposals/${encodeURIComponent(state.id)}?wait=30`)),
      vote: (state, disposition, more = {}) =>
        send("POST", `/v1/escalations/${state.escalation.id}/votes`, { disposition, digest: state.digest, ...more }),
      redeem: (state, action, more = {}) => send("POST", "/v1/grants/redeem", { grant: state.grant, action, ...more }),
    };
  }
  return { key, as };
}
