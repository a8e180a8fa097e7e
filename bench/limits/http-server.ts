// This shows the least that a durable, signed answer costs: Fastify, one row in a shared commit, and one Ed25519 signature.
import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import Fastify from "fastify";
import pg from "pg";
import { batched } from "../../platform/db/batcher.js";

const { privateKey } = generateKeyPairSync("ed25519");
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await pool.query("create table if not exists requests (id text primary key, body text not null)");

const store = batched(async (bodies: string[]) => {
  const ids = bodies.map(() => randomUUID());
  const text = "insert into requests select * from unnest($1::text[], $2::text[])";
  await pool.query({ name: "store", text, values: [ids, bodies] });
  return ids;
});

const app = Fastify();
app.get("/readyz", async () => ({}));
app.post("/", async ({ body }) => {
  const id = await store(JSON.stringify(body));
  return { id, signature: sign(null, Buffer.from(id), privateKey).toString("base64url") };
});
await app.listen({ host: "127.0.0.1", port: Number(process.argv.at(-1)) });
