import type { WebClientOptions } from "@slack/web-api";
import { z } from "zod";
import { UserError } from "../../../../schemas/user-error.js";
import { read } from "../environment.js";

export interface SlackSettings {
  botToken: string;
  appToken?: string;
  signingSecret?: string;
  apiUrl: string;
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

/** A failed send stays in the queue and is tried again from there, so the client neither retries nor waits. */
export function clientOptionsOf({ apiUrl }: SlackSettings, timeout: number): WebClientOptions {
  return { slackApiUrl: apiUrl, retryConfig: { retries: 0 }, rejectRateLimitedCalls: true, timeout };
}
