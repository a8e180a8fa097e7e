import type { ComponentChildren, JSX } from "preact";
import { visible } from "../../schemas/visible.js";

const MAX_MARKED_LENGTH = 10_000;

/** Shows text that the bus did not write. An escape is highlighted, to tell it from the same six characters typed out. */
export function Text({ of: text }: { of: string }): JSX.Element {
  const shown = visible(text);
  if (shown === text || text.length > MAX_MARKED_LENGTH) return <bdi>{shown}</bdi>;
  return (
    <bdi>
      {text.split(/([^\n\t -~])/u).map((piece) =>
        visible(piece) === piece ? (
          piece
        ) : (
          <span class="escape" title="An invisible character">
            {visible(piece)}
          </span>
        ),
      )}
    </bdi>
  );
}

export function AgentWords({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <figure class="agent-words">
      <figcaption>{label}</figcaption>
      <blockquote>{children}</blockquote>
    </figure>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card stack">
      <div class="row spread">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Entry({
  name,
  wide,
  children,
}: {
  name: string;
  wide?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class={wide ? "wide" : undefined}>
      <dt>
        <Text of={name} />
      </dt>
      <dd>{children}</dd>
    </div>
  );
}
