import type { JSX } from "preact";

/** Leads on from an escalation that needs no more from the viewer. place.js adds where they were in the inbox. */
export function Onward({ justVoted }: { justVoted?: boolean }): JSX.Element {
  return (
    <div class="buttons">
      <a class={justVoted ? "button primary" : "button"} href="/inbox/next" data-place="next">
        Next request
      </a>
      <a class="button" href="/" data-place="back">
        Back to the inbox
      </a>
    </div>
  );
}
