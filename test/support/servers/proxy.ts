import { execFile } from "node:child_process";
import { chmod, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort, launch, portAnswers, removeFolder, scratchFolder } from "./process.js";
import { onPath } from "./programs.js";

/**
 * Real nginx on deploy/nginx.conf, with only the addresses changed. Each service's replicas are URLs or HOST:PORT, and a
 * service that is left out counts as down. With `httpsPort`, it serves TLS there under a self-signed certificate.
 */
export async function startProxy(
  upstreams: Record<string, string[]>,
  { httpsPort }: { httpsPort?: number } = {},
): Promise<{ url: string; stop(): Promise<void> }> {
  const command = process.env.TEST_NGINX ?? onPath("nginx");
  if (!command) throw new Error("The proxy needs nginx: install it, or set TEST_NGINX.");
  const port = httpsPort ?? (await freePort());
  const tls = httpsPort ? " ssl" : "";
  const nobody = `127.0.0.1:${await freePort()}`;
  const config = (await readFile(new URL("../../../deploy/nginx.conf", import.meta.url), "utf8"))
    .replace("listen 7420", `listen 127.0.0.1:${port}${tls}`)
    .replace("server_tokens off;", tls ? "$& ssl_certificate cert.pem; ssl_certificate_key key.pem;" : "$&")
    .replace(/server (\w+):7420([^;]*);/g, (_, service: string, flags: string) =>
      (upstreams[service]?.length ? upstreams[service] : [nobody])
        .map((address) => `server ${address.replace(/^http:\/\/|\/$/g, "")}${flags};`)
        .join(" "),
    );
  const folder = await scratchFolder("nginx");
  // Under root, the workers run as another user.
  await chmod(folder, 0o755);
  await writeFile(join(folder, "nginx.conf"), config);
  if (tls) {
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem";
    await promisify(execFile)("openssl", request.split(" "), { cwd: folder });
  }
  const server = await launch({
    command,
    args: ["-p", folder, "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"],
    folder,
    killSignal: "SIGTERM",
    probe: () => portAnswers(port),
  });
  return {
    url: `${tls ? "https" : "http"}://127.0.0.1:${port}`,
    stop: () => server.kill().then(() => removeFolder(folder)),
  };
}
