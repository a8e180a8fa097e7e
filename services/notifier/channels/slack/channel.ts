import { webApi } from "@slack/bolt";
import { type Addressing, asksOf, reviewersIn, roomOf } from "../../audience.js";
import type { Notice, Post } from "../../notices.js";
import type { EscalationView } from "../../view.js";
import * as words from "../../wording.js";
import { type Channel, failureOf, type Note, type NotifierContext, requireAddress, SendFailure } from "../channel.js";
import { escaped, section } from "./blocks.js";
import {
  digestMessage,
  escalationMessage,
  localTime,
  type Message,
  mentions,
  type Readers,
  replyMessage,
} from "./messages.js";
import { connectSlack } from "./receivers.js";
import type { SlackSettings } from "./settings.js";
import { clickOf } from "./vote-id.js";

const ADDRESSING: Addressing = { name: "slack", reaches: "people", roomFor: (tier) => tier.slack_channel };

/** Slack takes about one new message a second for each conversation. */
const SPACING_MS = 1000;

/** Slack's own faults are temporary, and an operator can fix those of the token. Any other refusal is final. */
const TEMPORARY_ERRORS = new Set([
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

interface RefusalNote extends Note {
  /** The click was made in this conversation. */
  conversation: string;
  text: string;
}

function rethrow(error: Error): never {
  if (error instanceof webApi.WebAPIRateLimitedError) {
    throw new SendFailure(`Slack asks to wait ${error.retryAfter} s.`, { retryAfterMs: error.retryAfter * 1000 });
  }
  if (!(error instanceof webApi.WebAPIPlatformError)) throw new SendFailure(`Slack did not answer. ${error.message}`);
  const code = error.data.error;
  throw new SendFailure(`Slack refused: ${code}.${REMEDIES[code] ?? ""}`, { permanent: !TEMPORARY_ERRORS.has(code) });
}

export function slackChannel(context: NotifierContext, settings: SlackSettings): Channel {
  const { client, connectionFault } = connectSlack(context, settings);
  const userIdsOf = (reviewers: string[]): string[] =>
    reviewers.flatMap((name) => context.policy().people.addressOf(name, "slack") ?? []);

  /** A member's id stands for the app's direct messages with them. */
  function conversationOf(recipient: string): string {
    return roomOf(recipient) ?? requireAddress(context, recipient, "slack");
  }

  async function post(conversation: string, message: Message, threadTs?: string): Promise<Post> {
    const inert = { unfurl_links: false, unfurl_media: false, mrkdwn: false };
    const { channel = conversation, ts = "" } = await client.chat
      .postMessage({ channel: conversation, thread_ts: threadTs, ...message, ...inert })
      .catch(rethrow);
    return { channel, ts };
  }

  function currentMessage(recipient: string, view: EscalationView): Message {
    const asked = reviewersIn(asksOf(view.routing, ADDRESSING, recipient));
    const readers: Readers = roomOf(recipient) ? { userIds: userIdsOf(asked) } : { reviewer: recipient };
    return escalationMessage(view, readers);
  }

  function reply(recipient: string, { kind, endsAt, reviewers }: Notice, view: EscalationView): Message {
    if (!endsAt) return replyMessage(view, kind === "lapsed" ? words.NOTHING_RAN : words.clearedText(view));
    const people = roomOf(recipient) ? ` ${mentions(userIdsOf(reviewers))}` : "";
    return replyMessage(view, "It still waits for a decision.", `Please decide by ${localTime(endsAt)}.${people}`);
  }

  return {
    ...ADDRESSING,
    spacingMs: SPACING_MS,
    async send(notice, view, { recipient, sent: { posts } }): Promise<Post | undefined> {
      if (notice.kind === "ask") return post(conversationOf(recipient), currentMessage(recipient, view));
      if (notice.kind === "update") {
        const message = currentMessage(recipient, view);
        // One message that was deleted must not stop the others from being rewritten, so a temporary failure is thrown first.
        const results = await Promise.allSettled(
          posts.map((each) => client.chat.update({ ...each, ...message, parse: "none" }).catch(rethrow)),
        );
        const failures = results.flatMap((result) => (result.status === "rejected" ? failureOf(result.reason) : []));
        const failure = failures.find(({ permanent }) => !permanent) ?? failures[0];
        if (failure) throw failure;
        return undefined;
      }
      const thread = posts.at(-1);
      await post(thread?.channel ?? conversationOf(recipient), reply(recipient, notice, view), thread?.ts);
      return undefined;
    },
    async sendDigest(recipient, digest): Promise<void> {
      await post(conversationOf(recipient), digestMessage(digest, context.publicUrl()));
    },
    noteFor({ name, data }) {
      // A team's own notifier chooses its ids freely, and must not be able to aim a message at anyone.
      if (name !== "vote-refused" || data.via !== "service:notifier") return undefined;
      const click = clickOf(data.vote_id ?? "");
      const text = `Your vote did not count. ${data.detail}`;
      return click && { recipient: click.user, content: { conversation: click.conversation, text } };
    },
    async sendNote(user, { conversation, text }: RefusalNote): Promise<void> {
      const shown = words.line(text, 1000);
      await client.chat
        .postEphemeral({ channel: conversation, user, text: escaped(shown), blocks: [section(shown)] })
        .catch(rethrow);
    },
    async sendTest(reviewer): Promise<string> {
      const [user, text] = [conversationOf(reviewer), words.testText(reviewer)];
      await post(user, { text, blocks: [section(text)] });
      const fault = connectionFault();
      if (fault) throw new SendFailure(`Slack took the message, but no click would arrive. ${fault}`);
      return `Slack took a direct message for ${user}.`;
    },
  };
}
