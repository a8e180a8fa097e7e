import { webApi } from "@slack/bolt";
import { addressOf, asksOf, roomOf } from "../audience.js";
import { type Channel, failureOf, type RefusalNote, SendFailure } from "../channel.js";
import type { Surroundings } from "../channels.js";
import type { Notice, Post } from "../notices.js";
import type { SlackSettings } from "../settings.js";
import type { Matter } from "../view.js";
import * as words from "../wording.js";
import { escaped, section } from "./blocks.js";
import {
  digestMessage,
  escalationMessage,
  localTime,
  type Message,
  mentions,
  type Readers,
  remarkMessage,
} from "./messages.js";
import { connectSlack } from "./receivers.js";

/** Slack takes about one new message a second for each conversation. */
const SPACING_MS = 1000;

/** Slack's own faults, and those of the token, which an operator can mend. Any other refusal is final. */
const PASSING_ERRORS = new Set([
  ...["ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"],
  ...["invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "missing_scope"],
  ...["org_login_required", "team_added_to_org", "accesslimited", "ekm_access_denied"],
]);

const REMEDIES: Record<string, string> = {
  channel_not_found: " Check the member id or the channel, and invite the app to a private channel.",
  not_in_channel: " Invite the app to the channel.",
  invalid_auth: " Check SLACK_BOT_TOKEN.",
  missing_scope: " Give the app the scopes in its manifest, and install it again.",
};

function rethrow(error: Error): never {
  if (error instanceof webApi.WebAPIRateLimitedError) {
    throw new SendFailure(`Slack asks to wait ${error.retryAfter} s.`, { retryAfterMs: error.retryAfter * 1000 });
  }
  if (!(error instanceof webApi.WebAPIPlatformError)) throw new SendFailure(`Slack did not answer. ${error.message}`);
  const code = error.data.error;
  throw new SendFailure(`Slack refused: ${code}.${REMEDIES[code] ?? ""}`, { permanent: !PASSING_ERRORS.has(code) });
}

export function slackChannel(context: Surroundings, settings: SlackSettings): Channel {
  const { client, deafness } = connectSlack(context, settings);
  const userIdsOf = (reviewers: string[]): string[] =>
    reviewers.flatMap((name) => addressOf(context.policy(), "slack", name) ?? []);

  /** A member's id stands for the app's direct messages with them. */
  function conversationOf(recipient: string): string {
    const conversation = roomOf(recipient) ?? addressOf(context.policy(), "slack", recipient);
    if (!conversation) throw new SendFailure(`The configuration gives ${recipient} no "slack".`, { permanent: true });
    return conversation;
  }

  async function post(conversation: string, message: Message, threadTs?: string): Promise<Post> {
    const inert = { unfurl_links: false, unfurl_media: false, mrkdwn: false };
    const { channel = conversation, ts = "" } = await client.chat
      .postMessage({ channel: conversation, thread_ts: threadTs, ...message, ...inert })
      .catch(rethrow);
    return { channel, ts };
  }

  function standing(recipient: string, matter: Matter): Message {
    const asked = asksOf(matter.routing, { channel: "slack", recipient }).flatMap((ask) => ask.reviewers);
    const readers: Readers = roomOf(recipient) ? { userIds: userIdsOf([...new Set(asked)]) } : { reviewer: recipient };
    return escalationMessage(matter, readers);
  }

  function remark(recipient: string, { kind, endsAt, reviewers }: Notice, matter: Matter): Message {
    if (!endsAt) return remarkMessage(matter, kind === "lapsed" ? words.NOTHING_RAN : words.clearedText(matter));
    const people = roomOf(recipient) ? ` ${mentions(userIdsOf(reviewers))}` : "";
    return remarkMessage(matter, "It still waits for a decision.", `Please decide by ${localTime(endsAt)}.${people}`);
  }

  return {
    spacingMs: SPACING_MS,
    async tell(recipient, notice, matter, { posts }): Promise<Post | undefined> {
      if (notice.kind === "ask") return post(conversationOf(recipient), standing(recipient, matter));
      if (notice.kind === "update") {
        const message = standing(recipient, matter);
        // One message that was deleted must not leave the others untrue, so a failure that may pass is thrown first.
        const results = await Promise.allSettled(
          posts.map((each) => client.chat.update({ ...each, ...message, parse: "none" }).catch(rethrow)),
        );
        const failures = results.flatMap((result) => (result.status === "rejected" ? failureOf(result.reason) : []));
        const failure = failures.find(({ permanent }) => !permanent) ?? failures[0];
        if (failure) throw failure;
        return undefined;
      }
      const thread = posts.at(-1);
      await post(thread?.channel ?? conversationOf(recipient), remark(recipient, notice, matter), thread?.ts);
      return undefined;
    },
    async digest(recipient, digest): Promise<void> {
      await post(conversationOf(recipient), digestMessage(digest, context.publicUrl()));
    },
    async note(user, { conversation, text }: RefusalNote): Promise<void> {
      const shown = words.line(text, 1000);
      await client.chat
        .postEphemeral({ channel: conversation, user, text: escaped(shown), blocks: [section(shown)] })
        .catch(rethrow);
    },
    async test(reviewer): Promise<string> {
      const [user, text] = [conversationOf(reviewer), words.testText(reviewer)];
      await post(user, { text, blocks: [section(text)] });
      const deaf = deafness();
      if (deaf) throw new SendFailure(`Slack took the message, but no click would arrive. ${deaf}`);
      return `Slack took a direct message for ${user}.`;
    },
  };
}
