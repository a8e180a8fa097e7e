import type { JSX } from "preact";
import { MAX_COMMENT_LENGTH } from "../../schemas/vote.js";

export function Comment({ sent, hint }: { sent: URLSearchParams; hint: string }): JSX.Element {
  return (
    <label class="field">
      <span>Comment</span>
      <textarea name="comment" rows={2} maxLength={MAX_COMMENT_LENGTH} placeholder={hint}>
        {sent.get("comment")}
      </textarea>
    </label>
  );
}

/** Browsers send each line break as CRLF, and count it as one character. */
export function commentIn(form: URLSearchParams): string | undefined {
  return form.get("comment")?.replaceAll("\r\n", "\n").trim() || undefined;
}
