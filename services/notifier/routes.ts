import { isReviewer, notifierReviewers } from "../../policy/people.js";
import { Refusal } from "../../schemas/errors.js";
import { type ChannelResult, notifierRoutes } from "../../schemas/routes/notifier.js";
import { addressOf, isPersonal } from "./audience.js";
import { failureOf } from "./channel.js";
import type { Channels, Surroundings } from "./channels.js";
import { isLoopback } from "./settings.js";

const SET_UP_BY = { email: "SMTP_URL", slack: "SLACK_BOT_TOKEN" };

async function testChannel(channels: Channels, channel: string, reviewer: string): Promise<ChannelResult> {
  const { policy, channels: setUp } = channels.reach();
  if (isPersonal(channel) && !setUp.includes(channel)) {
    return { channel, result: "skipped", detail: `${SET_UP_BY[channel]} is not set.` };
  }
  if (isPersonal(channel) && !addressOf(policy, channel, reviewer)) {
    return { channel, result: "skipped", detail: `The configuration gives ${reviewer} no "${channel}".` };
  }
  try {
    return { channel, result: "sent", detail: await channels.named(channel).test(reviewer) };
  } catch (error) {
    return { channel, result: "failed", detail: failureOf(error).message };
  }
}

export function serveRoutes({ http, publicUrl }: Surroundings, channels: Channels): void {
  http.serve(notifierRoutes.testNotifications, async ({ body: { reviewer } }) => {
    const { policy, channels: setUp } = channels.reach();
    if (!isReviewer(policy, reviewer)) {
      return new Refusal("not_found", `The configuration has no reviewer "${reviewer}". Use a name under "reviewers".`);
    }
    const names = new Set([...Object.keys(SET_UP_BY), ...setUp]);
    const results = await Promise.all([...names].map((channel) => testChannel(channels, channel, reviewer)));
    for (const channel of Object.keys(policy.config.notifiers)) {
      if (!notifierReviewers(policy, channel).includes(reviewer)) continue;
      results.push({ channel, result: "skipped", detail: "A team's own notifier: the bus sends nothing for it." });
    }
    const loopback = `Links point at ${publicUrl()}, which only this machine can open. Set ESCBUS_PUBLIC_URL to the address that reviewers use.`;
    return { reviewer, results, warnings: isLoopback(publicUrl()) ? [loopback] : [] };
  });
}
