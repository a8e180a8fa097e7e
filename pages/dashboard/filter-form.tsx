import type { JSX } from "preact";
import { Facet } from "../../schemas/routes/analytics.js";
import type { Page } from "../layout/layout.js";
import { Panel } from "../parts/basics.js";
import { DASHBOARD } from "./address.js";
import type { Filter, Typed } from "./query.js";

export function FilterForm({ typed, errors, class: classes }: Filter & { class: string }): JSX.Element {
  const field = (name: keyof Typed, label: string, control: (attributes: object) => JSX.Element): JSX.Element => (
    <div class="stack tight">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is made inside it */}
      <label class="field">
        <span>{label}</span>
        {control({ name, ...(errors[name] && { "aria-invalid": true, "aria-describedby": `${name}-error` }) })}
      </label>
      {errors[name] && (
        <p id={`${name}-error`} class="hint error" role="alert">
          {errors[name]}
        </p>
      )}
    </div>
  );
  const input = (name: keyof Typed, label: string, placeholder: string): JSX.Element =>
    field(name, label, (attributes) => <input {...attributes} value={typed[name]} placeholder={placeholder} />);
  return (
    <form class={classes} action={DASHBOARD}>
      {input("since", "Since", "7d or 2030-01-31 09:00")}
      {input("until", "Until", "now")}
      {field("facet", "Only this", (attributes) => (
        <select {...attributes}>
          {Facet.options.map((each) => (
            <option selected={each === typed.facet}>{each}</option>
          ))}
        </select>
      ))}
      {input("key", "Named", "any")}
      <button type="submit" class="primary">
        Apply
      </button>
    </form>
  );
}

export function faultyFilterPage(filter: Filter): Page {
  const body = (
    <Panel title="Check the filter">
      <FilterForm {...filter} class="stack" />
      <a href={DASHBOARD}>Show the last 7 days instead</a>
    </Panel>
  );
  return { title: "Check the filter", section: "Dashboard", status: 400, body };
}
