import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { composePath } from "../support/servers/index.js";
import { run } from "../support/servers/programs.js";

async function composeConfig(context, env) {
  const { stdout } = await run(await composePath(context), ["config", "--format", "json"], { env });
  return JSON.parse(stdout);
}

describe("docker-compose.yml", () => {
  it("runs each service by itself, after provisioning, on a configuration that exists", async (context) => {
    const { services } = await composeConfig(context, { ESCBUS_SECRET: "from the environment" });
    for (const name of ["gate", "router", "notifier", "authorization", "analytics", "audit"]) {
      const { command, depends_on, environment, volumes } = services[name];
      expect(command).toEqual(["serve", name, "--host", "0.0.0.0", "--config", "/config/retail.yaml"]);
      expect(depends_on.provision.condition).toBe("service_completed_successfully");
      expect(environment.ESCBUS_SECRET).toBe("from the environment");
      expect(existsSync(join(volumes[0].source, "retail.yaml"))).toBe(true);
    }
  });

  it("publishes ports on loopback only", async (context) => {
    const { services } = await composeConfig(context, { ESCBUS_SECRET: "s" });
    const published = Object.values(services).flatMap(({ ports = [] }) =>
      ports.map((p) => `${p.host_ip}:${p.published}`),
    );
    expect(published.sort()).toEqual(["127.0.0.1:7420", "127.0.0.1:8025", "127.0.0.1:8081", "127.0.0.1:9094"]);
  });

  it("has no default secret", async (context) => {
    await composePath(context);
    await expect(composeConfig(context, {})).rejects.toThrow("required variable ESCBUS_SECRET is missing");
  });
});
