import type { ComponentChildren, JSX } from "preact";
import type { Session } from "../../platform/sessions/session.js";
import { Form } from "../parts/basics.js";
import type { AssetName, AssetUrl } from "../server/assets.js";
import { AlertBanners, type Alerts } from "./alerts.js";

const SECTIONS = [
  { label: "Inbox", path: "/" },
  { label: "History", path: "/history" },
  { label: "Standing", path: "/standing-approvals" },
  { label: "Spot checks", path: "/spot-checks" },
  { label: "Dashboard", path: "/dashboard", roles: ["operator", "auditor"] },
  { label: "Stops", path: "/stops", roles: ["operator"] },
] as const;

const SHARED_ASSETS: AssetName[] = [
  "layout/tokens.css",
  "layout/base.css",
  "layout/controls.css",
  "layout/header.css",
  "layout/live.js",
];

export interface Page {
  title: string;
  /** This tab is marked as the current one. */
  section?: (typeof SECTIONS)[number]["label"];
  /** These styles and scripts are loaded after those of the layout. */
  assets?: readonly AssetName[];
  /** The page is about this agent, so a stop of it is pointed out. */
  agent?: string;
  /** The default is 200. */
  status?: number;
  /** Makes the page live: when this changes, the script replaces each element that has `data-live` and an id. */
  version?: string;
  /** A page that answers a form names its own address here, so that reloading it doesn't send the form again. */
  address?: string;
  body: ComponentChildren;
}

function Account({ session }: { session: Session }): JSX.Element {
  return (
    <details class="account">
      <summary>
        <span class="account-name">{session.name}</span>
        <span class="avatar" aria-hidden="true">
          {session.name[0]}
        </span>
      </summary>
      <Form action="/sign-out" class="menu">
        <p class="muted">
          Signed in as {session.role} <strong>{session.name}</strong>
        </p>
        <button type="submit">Sign out</button>
        <button type="submit" name="everywhere" value="yes">
          Sign out everywhere
        </button>
      </Form>
    </details>
  );
}

interface LayoutProps {
  page: Page;
  session?: Session;
  alerts?: Alerts;
  urlOf: AssetUrl;
}

export function Layout({ page, session, alerts, urlOf }: LayoutProps): JSX.Element {
  const sections = SECTIONS.filter((each) => !("roles" in each) || each.roles.some((role) => role === session?.role));
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>{`${page.title} · Escalation Bus`}</title>
        <link rel="icon" href={urlOf("layout/icon.svg")} />
        {[...SHARED_ASSETS, ...(page.assets ?? [])].map((name) =>
          name.endsWith(".js") ? (
            <script type="module" src={urlOf(name)} />
          ) : (
            <link rel="stylesheet" href={urlOf(name)} />
          ),
        )}
      </head>
      <body data-version={page.version} data-address={page.address}>
        <header class="top">
          <a class="skip" href="#main">
            Skip to the content
          </a>
          <a class="brand" href="/">
            <img src={urlOf("layout/icon.svg")} alt="" width="24" height="24" />
            Escalation Bus
          </a>
          {session && (
            <nav aria-label="Main">
              {sections.map(({ label, path }) => (
                <a href={path} aria-current={label === page.section ? "page" : undefined}>
                  {label}
                </a>
              ))}
            </nav>
          )}
          {session && <Account session={session} />}
        </header>
        <main id="main">
          <div id="live-notice" role="status" />
          {session && alerts && <AlertBanners alerts={alerts} viewer={session} agent={page.agent} />}
          {page.body}
        </main>
      </body>
    </html>
  );
}
