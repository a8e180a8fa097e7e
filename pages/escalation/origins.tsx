import type { JSX } from "preact";
import { describeOrigin } from "../../policy/origins/wording.js";
import type { ValueOrigin } from "../../schemas/origins.js";
import { Badge, type Tone } from "../parts/basics.js";
import { AgentWords, Section, Text } from "../parts/text.js";

const LOOKS: Record<ValueOrigin["origin"], { tone: Tone; label: string }> = {
  user: { tone: "good", label: "From the user" },
  trusted: { tone: "good", label: "Trusted source" },
  untrusted: { tone: "warn", label: "Untrusted source" },
  unknown: { tone: "warn", label: "Unknown source" },
};

export function OriginList({ origins }: { origins: readonly ValueOrigin[] }): JSX.Element {
  return (
    <>
      {origins.map((each) => (
        <div class="stack tight">
          <p>
            <Badge tone={LOOKS[each.origin].tone}>{LOOKS[each.origin].label}</Badge> <Text of={describeOrigin(each)} />
          </p>
          {each.passage && (
            <AgentWords label="The passage, which anyone may have written">
              <Text of={each.passage} />
            </AgentWords>
          )}
        </div>
      ))}
    </>
  );
}

export function Origins({ origins = [] }: { origins?: readonly ValueOrigin[] }): JSX.Element | null {
  if (origins.length === 0) return null;
  return (
    <Section title="Where the values came from">
      <OriginList origins={origins} />
    </Section>
  );
}
