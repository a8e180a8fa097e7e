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

/** Shows text in which no line breaks between an amount and its currency. */
export function WithAmounts({ text }: { text: string }): JSX.Element {
  return (
    <>
      {text
        .split(/(\b\d[\d.\u202f]{0,60} [A-Z]{3,5}\b|\b\d{1,3}(?:\u202f\d{3})+(?:\.\d+)?)/)
        .map((piece, index) => (index % 2 === 1 ? <span class="amount">{piece}</span> : piece && <Text of={piece} />))}
    </>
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
