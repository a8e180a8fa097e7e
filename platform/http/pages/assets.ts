import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { FastifyInstance } from "fastify";

const TYPES = { css: "text/css; charset=utf-8", js: "text/javascript; charset=utf-8", svg: "image/svg+xml" };

/** A file in platform/http/assets. */
export type AssetName = `${string}.${keyof typeof TYPES}`;

/** Serves a file, and returns its address, which changes with its content so that it can be cached for good. */
export function serveAsset(app: FastifyInstance, prefix: string, name: AssetName): string {
  const bytes = readFileSync(createRequire(import.meta.url).resolve(`#root/platform/http/assets/${name}`));
  const path = `${prefix}/assets/${name}`;
  const version = hash("sha256", bytes).slice(0, 12);
  app.get<{ Querystring: { v?: string } }>(path, (request, reply) =>
    reply
      .type(TYPES[name.split(".").at(-1) as keyof typeof TYPES])
      // During an upgrade, a replica may be asked for another replica's version.
      .header("cache-control", request.query.v === version ? "public, max-age=31536000, immutable" : "no-cache")
      .header("x-content-type-options", "nosniff")
      .send(bytes),
  );
  return `${path}?v=${version}`;
}
