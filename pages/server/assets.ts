import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join, sep } from "node:path";
import type { FastifyInstance } from "fastify";

const TYPES: Record<string, string | undefined> = {
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

/** The compiler copies no assets to dist/, so they are read from the source folder. */
const FOLDER = join(dirname(createRequire(import.meta.url).resolve("#root/package.json")), "pages");

/** An asset is named by its path inside pages/. */
export type AssetName = `${string}/${string}.${"css" | "js" | "svg"}`;

export type AssetUrl = (name: AssetName) => string;

/** Serves every style, script and image in pages/. A file's address changes with its content, so it is cached for good. */
export function serveAssets(app: FastifyInstance, prefix: string): AssetUrl {
  const urls = new Map<string, string>();
  for (const file of readdirSync(FOLDER, { recursive: true, encoding: "utf8" })) {
    const type = TYPES[extname(file)];
    if (!type) continue;
    const name = file.replaceAll(sep, "/");
    const path = `${prefix}/assets/${name}`;
    const bytes = readFileSync(join(FOLDER, file));
    const version = hash("sha256", bytes).slice(0, 12);
    urls.set(name, `${path}?v=${version}`);
    app.get<{ Querystring: { v?: string } }>(path, (request, reply) =>
      reply
        .type(type)
        // During an upgrade, a replica may be asked for another replica's version.
        .header("cache-control", request.query.v === version ? "public, max-age=31536000, immutable" : "no-cache")
        .header("x-content-type-options", "nosniff")
        .send(bytes),
    );
  }
  return (name) => {
    const url = urls.get(name);
    if (!url) throw new Error(`A page asks for pages/${name}, and there is no such file.`);
    return url;
  };
}
