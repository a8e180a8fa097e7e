import type { ServiceContext } from "../../platform/bus/service.js";
import type { Reach } from "./audience.js";
import type { Channel } from "./channel.js";
import { emailSettings, slackSettings } from "./settings.js";
import { checkWebhookSecrets, webhookChannel } from "./webhook/channel.js";

export type Surroundings = Omit<ServiceContext, "consume">;

export interface Channels {
  reach(): Reach;
  named(name: string): Channel;
}

/** Email and Slack are set up by the environment, and loaded only then. Webhooks come and go with the configuration. */
export async function openChannels(context: Surroundings): Promise<Channels> {
  const [email, slack] = [emailSettings(context.env), slackSettings(context.env)];
  checkWebhookSecrets(context);
  const fixed = new Map<string, Channel>();
  if (email) fixed.set("email", (await import("./email/channel.js")).emailChannel(context, email));
  if (slack) fixed.set("slack", (await import("./slack/channel.js")).slackChannel(context, slack));
  return {
    reach(): Reach {
      const policy = context.policy();
      return { policy, channels: [...fixed.keys(), ...policy.config.webhooks.map(({ id }) => id)] };
    },
    named: (name) => fixed.get(name) ?? webhookChannel(context, name),
  };
}
