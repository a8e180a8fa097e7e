import { z } from "zod";
import { UserError } from "../../../../schemas/user-error.js";
import { isLoopback, read } from "../environment.js";

export interface EmailSettings {
  url: string;
  /** A password never crosses a network in the clear, unless the URL itself says so. */
  requireTLS: boolean;
  from: { name: string; address: string };
}

const SENDER_NAME = "Escalation Bus";

export function emailSettings(env: NodeJS.ProcessEnv): EmailSettings | undefined {
  const url = read(env, "SMTP_URL");
  if (!url) return undefined;
  if (!z.url({ protocol: /^smtps?$/, hostname: /./ }).safeParse(url).success) {
    throw new UserError(
      "SMTP_URL must be an address such as smtp://127.0.0.1:1025 or smtps://user:password@mail.example.com, with any / # ? in the password percent-encoded.",
    );
  }
  const from = read(env, "EMAIL_FROM") ?? (isLoopback(url) ? "escbus@localhost" : "");
  const [, name, address = from] = /^"?(.*?)"?\s*<(.*)>$/.exec(from) ?? [];
  if (!z.regexes.html5Email.test(address)) {
    throw new UserError(
      "EMAIL_FROM must be the sender of the mail, such as bus@example.com or Approvals <bus@example.com>.",
    );
  }
  const requireTLS = new URL(url).password !== "" && !isLoopback(url);
  return { url, requireTLS, from: { name: name || SENDER_NAME, address } };
}
