import type { ComponentChildren, JSX } from "preact";
import { render } from "preact-render-to-string";
import { type LabelledText, timeInUtc } from "../../wording.js";
import type { MailContent, Tone } from "./content.js";

// Mail programs drop style sheets and know little CSS, hence the inline styles and the tables.

const MAX_LISTED = 25;

const TEXT_COLOR = "#171b26";
const MUTED = "#586072";
const BORDER_COLOR = "#e2e5eb";
const ACCENT = "#3d4fd6";
const SANS = "font-family:-apple-system,BlinkMacSystemFont,'Segoe UI',Roboto,Helvetica,Arial,sans-serif";
const WRAP = "overflow-wrap:anywhere;word-break:break-word";
const CODE = `margin:0;padding:12px;border-radius:8px;background:#f4f5f8;color:${TEXT_COLOR};font:12px/1.6 ui-monospace,Menlo,Consolas,monospace;white-space:pre-wrap;${WRAP}`;

const TONES: Record<Tone, string> = {
  waiting: "background:#fff1d0;color:#704700",
  good: "background:#dcf5e5;color:#11602f",
  bad: "background:#fde3e1;color:#9a1f17",
  neutral: "background:#e9ebf0;color:#3c4353",
};

function Section({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    <>
      <h2 style={`margin:24px 0 8px;font-size:13px;font-weight:600;color:${MUTED}`}>{label}</h2>
      {children}
    </>
  );
}

function Quotes({ parts }: { parts: LabelledText[] }): JSX.Element {
  return (
    <>
      {parts.map(({ label, text }) => (
        <Section key={label} label={label}>
          <div style="padding:2px 0 2px 12px;border-left:3px solid #c5cad6;white-space:pre-wrap;overflow:hidden">
            {text}
          </div>
        </Section>
      ))}
    </>
  );
}

function Details({ rows }: { rows: LabelledText[] }): JSX.Element {
  const cell = `padding:9px 0;border-top:1px solid ${BORDER_COLOR};vertical-align:top;text-align:left;font-size:14px`;
  return (
    <table style="width:100%;margin-top:18px;border-collapse:collapse;table-layout:fixed">
      {rows.map(({ label, text }) => (
        <tr key={label}>
          <th scope="row" style={`${cell};width:108px;font-weight:400;color:${MUTED}`}>
            {label}
          </th>
          <td style={`${cell};font-weight:500;${WRAP}`}>{text}</td>
        </tr>
      ))}
    </table>
  );
}

function Listing({ list = [], unlisted = 0 }: MailContent): JSX.Element {
  const more = unlisted + Math.max(0, list.length - MAX_LISTED);
  return (
    <div style="margin-top:22px">
      {list.slice(0, MAX_LISTED).map(({ id, headline, url, expiresAt }) => (
        <p key={id} style={`margin:0;padding:10px 0;border-top:1px solid ${BORDER_COLOR}`}>
          <a href={url} style={`color:${ACCENT};font-weight:500;text-decoration:none`}>
            {headline}
          </a>
          <br />
          <span style={`font-size:13px;color:${MUTED}`}>Until {timeInUtc(expiresAt)}</span>
        </p>
      ))}
      {more > 0 && <p style={`margin:6px 0 0;color:${MUTED}`}>And {more} more.</p>}
    </div>
  );
}

function Card({ mail }: { mail: MailContent }): JSX.Element {
  const { details = [], button, findings = [], action, reasons = [], quotes = [], commands } = mail;
  return (
    <div style={`padding:24px 20px;border:1px solid ${BORDER_COLOR};border-radius:14px;background:#fff`}>
      <span
        style={`display:inline-block;padding:4px 11px;border-radius:13px;font-size:13px;font-weight:600;${TONES[mail.tone]}`}
      >
        {mail.status}
      </span>
      <h1 style="margin:14px 0 8px;font-size:21px;line-height:1.3;letter-spacing:-0.01em">{mail.title}</h1>
      <p style={`margin:0;color:${MUTED}`}>{mail.lead}</p>
      {details.length > 0 && <Details rows={details} />}
      <a
        href={button.url}
        style={`display:block;margin-top:18px;padding:13px 16px;border-radius:9px;background:${ACCENT};color:#fff;font-weight:600;text-align:center;text-decoration:none`}
      >
        {button.label}
      </a>
      <Quotes parts={findings} />
      {action?.parts.map(({ label, text }, index) => (
        <Section key={label} label={label}>
          {index === 0 && action.warning && (
            <p style={`margin:0 0 8px;padding:10px 14px;border-radius:8px;font-size:14px;${TONES.waiting}`}>
              {action.warning}
            </p>
          )}
          <pre style={CODE}>{text}</pre>
        </Section>
      ))}
      {reasons.length > 0 && (
        <Section label="Why you are asked">
          <ul style="margin:0;padding-left:20px">
            {reasons.map((reason) => (
              <li key={reason}>{reason}</li>
            ))}
          </ul>
        </Section>
      )}
      <Quotes parts={quotes} />
      {mail.list && <Listing {...mail} />}
      {commands && (
        <Section label="From a terminal">
          <pre style={CODE}>{commands.join("\n")}</pre>
        </Section>
      )}
    </div>
  );
}

export function htmlOf(mail: MailContent): string {
  return `<!doctype html>${render(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="format-detection" content="telephone=no, date=no, address=no, email=no, url=no" />
        <title>{mail.subject}</title>
      </head>
      <body style="margin:0;background:#f4f5f8">
        <table
          role="presentation"
          style="width:100%;max-width:620px;margin:0 auto;table-layout:fixed;border-collapse:collapse"
        >
          <tr>
            <td style={`padding:20px 12px 28px;${SANS};font-size:15px;line-height:1.5;color:${TEXT_COLOR};${WRAP}`}>
              <p style="margin:0 8px 12px;font-size:14px;font-weight:700">Escalation Bus</p>
              <Card mail={mail} />
              <p style={`margin:14px 8px 0;font-size:13px;color:${MUTED}`}>{mail.footer}</p>
            </td>
          </tr>
        </table>
      </body>
    </html>,
  )}`;
}
