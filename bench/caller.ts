import { Pool } from "undici";

/** Sends kept-alive HTTP through undici's lowest level: the load shares the machine with what it measures. */
export class Caller {
  readonly #pool: Pool;

  constructor(url: string) {
    this.#pool = new Pool(url);
  }

  /** Sends a POST if there is a body. It rejects on any other status than `expected`. */
  send<Answer>(key: string, path: string, body?: object, expected = 200): Promise<Answer> {
    const headers = ["authorization", `Bearer ${key}`, "content-type", "application/json"];
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let status = 0;
      this.#pool.dispatch(
        { method: body ? "POST" : "GET", path, headers, body: body && JSON.stringify(body) },
        {
          onRequestStart(): void {},
          onResponseStart(_, code): void {
            status = code;
          },
          onResponseData: (_, chunk) => void chunks.push(chunk),
          onResponseEnd(): void {
            const text = Buffer.concat(chunks).toString();
            if (status === expected) resolve(JSON.parse(text));
            else reject(new Error(`${path} answered ${status}: ${text}`));
          },
          onResponseError: (_, error) => reject(error),
        },
      );
    });
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}
