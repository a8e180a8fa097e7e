import { UserError } from "../../schemas/user-error.js";
import type { Notice, Post, Told } from "./notices.js";
import type { Matter } from "./view.js";

/** How long an outside system may take over one step of a send. */
export const SEND_TIMEOUT_MS = 10_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;

export interface SignInNote {
  linkId: string;
  next?: string;
  expiresAt: string;
}

export interface RefusalNote {
  /** The conversation in which the click was made. */
  conversation: string;
  text: string;
  expiresAt: string;
}

/** A message that belongs to no escalation's thread. It is dropped once it expires. */
export type Note = SignInNote | RefusalNote;

export interface Digest {
  /** The same for the same escalations. */
  id: string;
  total: number;
  /** Those that expire first. */
  listed: { id: string; headline: string; url: string; expiresAt: string }[];
}

/** One way to reach people. Each method resolves once the outside system has taken the message, or throws. */
export interface Channel {
  /** The least time between two new messages to one recipient. */
  spacingMs?: number;
  tell(recipient: string, notice: Notice, matter: Matter, told: Told): Promise<Post | undefined>;
  /** Without it, a flood is passed on whole. */
  digest?(recipient: string, digest: Digest): Promise<void>;
  note?(recipient: string, note: Note): Promise<void>;
  /** Resolves to what was done, for the operator. */
  test(reviewer: string): Promise<string>;
}

/** The message holds no token and no URL: it goes into events and the log. */
export class SendFailure extends Error {
  readonly permanent: boolean;
  readonly retryAfterMs?: number;

  constructor(
    message: string,
    { permanent = false, retryAfterMs }: { permanent?: boolean; retryAfterMs?: number } = {},
  ) {
    super(message);
    this.permanent = permanent;
    this.retryAfterMs = retryAfterMs && Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS);
  }
}

export function failureOf(error: unknown): SendFailure {
  if (error instanceof SendFailure) return error;
  return new SendFailure(
    error instanceof UserError ? error.message : `The message could not be made: ${String(error)}`,
  );
}
