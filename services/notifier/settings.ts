import { z } from "zod";
import { UserError } from "../../schemas/user-error.js";

export interface EmailSettings {
  url: string;
  /** A password never crosses a network in the clear, unless the URL itself says so. */
  requireTLS: boolean;
  from: { name: string; address: string };
}

export interface SlackSettings {
  botToken: string;
  appToken?: string;
  signingSecret?: string;
  apiUrl: string;
}

const SENDER_NAME = "Escalation Bus";

function read(env: NodeJS.ProcessEnv, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

export function isLoopback(url: string): boolean {
  return /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/i.test(new URL(url).hostname);
}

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

export function slackSettings(env: NodeJS.ProcessEnv): SlackSettings | undefined {
  const [botToken, appToken, signingSecret] = ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"].map(
    (name) => read(env, name),
  );
  if (!botToken && !appToken && !signingSecret) return undefined;
  if (!botToken || !/^xoxb-[!-~]+$/.test(botToken)) {
    throw new UserError("SLACK_BOT_TOKEN must be the Slack app's Bot User OAuth Token, which starts with xoxb-.");
  }
  if (appToken && !/^xapp-[!-~]+$/.test(appToken)) {
    throw new UserError("SLACK_APP_TOKEN must be an app-level token, which starts with xapp-.");
  }
  if (!appToken && !signingSecret) {
    throw new UserError(
      "No click in Slack could reach the bus: set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for signed HTTP.",
    );
  }
  const apiUrl = read(env, "SLACK_API_URL") ?? "https://slack.com/api/";
  if (!z.url({ protocol: /^https?$/ }).safeParse(apiUrl).success) {
    throw new UserError("SLACK_API_URL must be an address such as https://slack.com/api/.");
  }
  return { botToken, appToken, signingSecret, apiUrl };
}
