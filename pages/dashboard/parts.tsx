import type { EChartsOption } from "echarts";
import type { ComponentChildren, JSX } from "preact";
import type { Headline, Table } from "../../services/analytics/wording/tables.js";
import { toSvg } from "./charts.js";

/** These are pixels on a wide screen. Text scales with its drawing, so a phone gets a drawing of its own width. */
const WIDTHS = { third: 316, half: 500, "two-thirds": 690 };

export type Span = keyof typeof WIDTHS | "whole";

/** A line never breaks between a number and its unit, where an amount would seem to have the currency before it. */
function unbroken(text: string): string {
  return text.replace(/(?<=\d) /g, "\u00a0");
}

export function Card(props: {
  title: string;
  span: Span;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class={`card stack ${props.span}`}>
      <div class="row spread">
        <h2>{props.title}</h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}

/** No chart holds an agent's text: names appear only in tables, which Preact escapes. */
export function Chart(props: {
  label: string;
  option: EChartsOption;
  span: keyof typeof WIDTHS;
  height: number;
}): JSX.Element {
  const { option, span, height } = props;
  const drawing = (width: number, screen: string): JSX.Element => (
    <div class={screen} aria-hidden="true" dangerouslySetInnerHTML={{ __html: toSvg(option, { width, height }) }} />
  );
  return (
    <div class="chart" role="img" aria-label={props.label}>
      {drawing(WIDTHS[span], span === "third" ? "on-any" : "on-wide")}
      {span !== "third" && drawing(WIDTHS.third, "on-narrow")}
    </div>
  );
}

/** These are the addresses to which cells lead, by row and column. */
type Links = (string | undefined)[][];

export function Rows({ table, links = [] }: { table: Table; links?: Links }): JSX.Element {
  const classes = (table.head?.length ?? 0) > 2 ? "rows many-columns" : "rows";
  const linked = (text: string | undefined, href: string | undefined): ComponentChildren =>
    href ? <a href={href}>{text}</a> : text;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a table that scrolls must be reachable by keyboard
    <section class={classes} tabIndex={0} aria-label={`${table.title}, as a table`}>
      <table>
        {table.head && (
          <thead>
            <tr>
              {table.head.map((name) => (
                <th scope="col">{unbroken(name)}</th>
              ))}
            </tr>
          </thead>
        )}
        <tbody>
          {table.rows.map(([name, ...cells], index) => (
            <tr>
              <th scope="row">{linked(name, links[index]?.[0])}</th>
              {cells.map((cell, column) => (
                <td data-name={table.head?.[column + 1]}>{linked(unbroken(cell), links[index]?.[column + 1])}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function TableCard({
  table,
  links,
  note,
  span = "half",
}: {
  table: Table;
  links?: Links;
  note?: string;
  span?: Span;
}): JSX.Element | null {
  if (table.rows.length === 0) return null;
  return (
    <Card title={table.title} span={span}>
      <Rows table={table} links={links} />
      {note && <p class="small muted">{note}</p>}
    </Card>
  );
}

export function AsTable({ table }: { table: Table }): JSX.Element {
  return (
    <details class="as-table">
      <summary class="small muted">Show as a table</summary>
      <Rows table={table} />
    </details>
  );
}

export function Figure({
  name,
  value,
  detail,
  class: classes,
  children,
}: Headline & { class?: string; children?: ComponentChildren }): JSX.Element {
  return (
    <dl class={`figure ${classes ?? ""}`}>
      <dt class="muted small">{name}</dt>
      <dd class="value">{value}</dd>
      <dd class="muted small">{unbroken(detail)}</dd>
      {children && <dd class="small leads">{children}</dd>}
    </dl>
  );
}
