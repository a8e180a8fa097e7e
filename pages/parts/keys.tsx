import type { JSX } from "preact";

/** Lists a page's keys. It stays hidden unless key-presses.js runs. */
export function Keys({ keys }: { keys: Record<string, string> }): JSX.Element {
  return (
    <details id="keys" class="small muted" hidden>
      <summary>Keys</summary>
      <ul class="bare">
        {Object.entries(keys).map(([names, effect]) => (
          <li>
            {names.split(" ").map((name) => (
              <kbd>{name}</kbd>
            ))}
            {effect}
          </li>
        ))}
      </ul>
      <label class="row">
        <input type="checkbox" checked /> Use these keys in this browser
      </label>
    </details>
  );
}
