import { UserError } from "../../../../schemas/user-error.js";
import { shortened } from "../../../../schemas/visible.js";
import { CHECK_TIMEOUT_MS, type ChannelType } from "../channel.js";
import { emailSettings } from "./settings.js";

export const email: ChannelType = {
  name: "email",
  variable: "SMTP_URL",

  async open(context) {
    const settings = emailSettings(context.env);
    const channels = settings ? [(await import("./channel.js")).emailChannel(context, settings)] : [];
    return () => channels;
  },

  async check(env) {
    const settings = emailSettings(env);
    if (!settings) return { status: "skip", detail: "SMTP_URL is not set, so no mail is sent." };
    const { mailTransport } = await import("./channel.js");
    const { host } = new URL(settings.url);
    const transport = mailTransport(settings, CHECK_TIMEOUT_MS);
    await transport
      .verify()
      .catch(({ code, message }: NodeJS.ErrnoException) => {
        const remedy = code === "EAUTH" ? "correct the user and password in SMTP_URL" : "start it, or correct SMTP_URL";
        throw new UserError(`The mail server at ${host} can't be used (${shortened(message.trim(), 200)}): ${remedy}.`);
      })
      .finally(() => transport.close());
    return { status: "ok", detail: `The mail server at ${host} answers. Try a message with \`escbus notify\`.` };
  },
};
