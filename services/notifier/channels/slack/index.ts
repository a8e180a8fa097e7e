import { UserError } from "../../../../schemas/user-error.js";
import { CHECK_TIMEOUT_MS, type ChannelType } from "../channel.js";
import { clientOptionsOf, slackSettings } from "./settings.js";

export const slack: ChannelType = {
  name: "slack",
  variable: "SLACK_BOT_TOKEN",

  async open(context) {
    const settings = slackSettings(context.env);
    const channels = settings ? [(await import("./channel.js")).slackChannel(context, settings)] : [];
    return () => channels;
  },

  async check(env) {
    const settings = slackSettings(env);
    if (!settings) return { status: "skip", detail: "SLACK_BOT_TOKEN is not set, so Slack is not used." };
    const { ErrorCode, LogLevel, WebClient } = await import("@slack/web-api");
    const options = { ...clientOptionsOf(settings, CHECK_TIMEOUT_MS), logLevel: LogLevel.ERROR };
    const client = new WebClient(settings.botToken, options);
    const { team, user } = await client.auth.test().catch((error: { code: string; data?: { error?: string } }) => {
      throw new UserError(
        error.code === ErrorCode.PlatformError
          ? `Slack refuses the token (${error.data?.error}): set SLACK_BOT_TOKEN to the installed app's Bot User OAuth Token.`
          : `Slack gives no answer at ${settings.apiUrl} (${error.code}): check the network, and SLACK_API_URL.`,
      );
    });
    return { status: "ok", detail: `Signed in to ${team} as ${user}.` };
  },
};
