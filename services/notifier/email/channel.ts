import { randomUUID } from "node:crypto";
import { createTransport, type NodemailerError } from "nodemailer";
import { signInUrl } from "../../../platform/keys/sign-in-link.js";
import { derivedId } from "../../../schemas/ids.js";
import { addressOf } from "../audience.js";
import { type Channel, SEND_TIMEOUT_MS, SendFailure, type SignInNote } from "../channel.js";
import type { Surroundings } from "../channels.js";
import type { EmailSettings } from "../settings.js";
import { line } from "../wording.js";
import { htmlOf } from "./html.js";
import { digestLetter, type Letter, letterFor, signInLetter, testLetter } from "./letters.js";
import { textOf } from "./text.js";

/** A link that signs its holder in lasts no longer than this, however long the escalation stays open. */
const LINK_LIFE_MS = 24 * 3_600_000;
const INBOX_PATH = "/escalations";
/** Servers often ask for a password only once they see the recipient. */
const AUTHENTICATION_REQUIRED = 530;

/** A refusal of this recipient or this message is final. One of the sender or the password is the operator's to mend. */
function smtpFailure({ message, responseCode = 0, command }: NodemailerError): SendFailure {
  const refused = responseCode >= 500 && responseCode !== AUTHENTICATION_REQUIRED;
  const permanent = refused && (command === "RCPT TO" || command === "DATA");
  return new SendFailure(`The mail server at SMTP_URL did not take the message: ${line(message, 300)}`, { permanent });
}

export function emailChannel(context: Surroundings, { url, requireTLS, from }: EmailSettings): Channel {
  const { seals, clock, publicUrl } = context;
  const transport = createTransport({
    url,
    requireTLS,
    pool: true,
    maxConnections: 4,
    maxRequeues: 1,
    dnsTimeout: SEND_TIMEOUT_MS,
    connectionTimeout: SEND_TIMEOUT_MS,
    greetingTimeout: SEND_TIMEOUT_MS,
    socketTimeout: SEND_TIMEOUT_MS,
  });
  context.onStop(() => transport.close());

  const messageId = (...parts: string[]): string => `<${derivedId(...parts)}@${from.address.split("@")[1]}>`;

  function link(name: string, next: string | undefined, expiresAt?: string, id: string = randomUUID()): string {
    const expiresAtMs = Math.min(expiresAt ? Date.parse(expiresAt) : Infinity, clock.now().getTime() + LINK_LIFE_MS);
    return signInUrl(seals, publicUrl(), { id, role: "reviewer", name, next }, new Date(expiresAtMs));
  }

  /** A message that is sent twice has one id, so that a mailbox can drop the repeat. */
  async function send(reviewer: string, letter: Letter, id: string, threadId?: string): Promise<string> {
    const address = addressOf(context.policy(), "email", reviewer);
    if (!address) throw new SendFailure(`The configuration gives ${reviewer} no "email".`, { permanent: true });
    const mail = {
      from,
      to: { name: "", address },
      subject: threadId ? `Re: ${letter.subject}` : letter.subject,
      text: textOf(letter),
      html: htmlOf(letter),
      date: clock.now(),
      messageId: id,
      inReplyTo: threadId,
      references: threadId,
      headers: { "Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "All" },
    };
    await transport.sendMail(mail).catch((error: NodemailerError) => Promise.reject(smtpFailure(error)));
    return address;
  }

  return {
    async tell(reviewer, notice, matter, told): Promise<undefined> {
      const { id } = matter.escalation;
      const letter = letterFor(
        reviewer,
        notice,
        matter,
        link(reviewer, `${INBOX_PATH}/${id}`, matter.routing.expiresAt),
      );
      await send(
        reviewer,
        letter,
        messageId(id, reviewer, notice.key),
        told.asked ? messageId(id, reviewer, "ask") : undefined,
      );
    },
    async digest(reviewer, digest): Promise<void> {
      await send(reviewer, digestLetter(digest, link(reviewer, undefined)), messageId(digest.id, reviewer));
    },
    async note(reviewer, { linkId, next, expiresAt }: SignInNote): Promise<void> {
      await send(
        reviewer,
        signInLetter(reviewer, link(reviewer, next, expiresAt, linkId), expiresAt),
        messageId(linkId),
      );
    },
    async test(reviewer): Promise<string> {
      const address = await send(reviewer, testLetter(reviewer, publicUrl()), messageId(randomUUID()));
      return `The mail server took a message for ${address}.`;
    },
  };
}
