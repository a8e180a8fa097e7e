import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../schemas/user-error.js";

const MIN_SECRET_LENGTH = 16;

/** The first secret signs. The others are still accepted, which lets a rotation overlap. */
export type Secrets = readonly [string, ...string[]];

export function secretPath(dataFolder: string): string {
  return join(dataFolder, "secret");
}

/** The file is written whole and then linked into place, so that two first starts agree and a crash leaves no half secret. */
function makeSecret(dataFolder: string): void {
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  writeFileSync(join(dataFolder, ".gitignore"), "*\n");
  const draft = join(dataFolder, `secret.${randomUUID()}`);
  writeFileSync(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
  try {
    linkSync(draft, secretPath(dataFolder));
  } catch (error) {
    if (!existsSync(secretPath(dataFolder))) throw error;
  } finally {
    rmSync(draft);
  }
}

function storedSecret(dataFolder: string): string {
  try {
    if (!existsSync(secretPath(dataFolder))) makeSecret(dataFolder);
    return readFileSync(secretPath(dataFolder), "utf8");
  } catch (error) {
    throw new UserError(
      `The secret in ${dataFolder} can't be read or made (${(error as NodeJS.ErrnoException).code}): name a folder that you may write with --data, or set ESCBUS_SECRET.`,
    );
  }
}

export function loadSecrets(env: NodeJS.ProcessEnv, dataFolder: string): Secrets {
  if (env.KAFKA_BROKERS && !env.ESCBUS_SECRET) {
    throw new UserError(
      "ESCBUS_SECRET is not set, and on Kafka every process needs the same one: make it with `openssl rand -hex 32`.",
    );
  }
  const others = (env.ESCBUS_ACCEPTED_SECRETS ?? "").split(",").map((secret) => secret.trim());
  const secrets: Secrets = [(env.ESCBUS_SECRET || storedSecret(dataFolder)).trim(), ...others.filter(Boolean)];
  if (secrets.some((secret) => secret.length < MIN_SECRET_LENGTH)) {
    throw new UserError(
      `A secret has fewer than ${MIN_SECRET_LENGTH} characters, so any key would give it away: make ESCBUS_SECRET with \`openssl rand -hex 32\`.`,
    );
  }
  if (secrets[0].includes(",")) {
    throw new UserError(
      "The secret holds a comma, so ESCBUS_ACCEPTED_SECRETS could never list it for a rotation: make it with `openssl rand -hex 32`.",
    );
  }
  return secrets;
}
