import { EndedSessions } from "../../../platform/http/pages/ended-sessions.js";

export const endedSessions = new EndedSessions("authorization");

export const INBOX_TABLES = `
  ${endedSessions.table}

  -- Kept for good: a link's id can be sealed again with a later expiry, as when a mail is sent a second time.
  create table "authorization".spent_links (id text primary key);

  create table "authorization".link_requests (reviewer text primary key, asked_at timestamptz not null);

  -- Retention removes the permit, and leaves the id.
  create table "authorization".spot_checks (
    id text primary key,
    seq bigint generated always as identity,
    reviewers text[] not null,
    requested_at timestamptz not null,
    permit text,
    marked text
  );
  create index on "authorization".spot_checks ((marked is null), seq) where permit is not null;
  create index on "authorization".spot_checks (requested_at) where permit is not null;

  create table "authorization".calibrations (key text primary key, as_of timestamptz not null, bins text not null);`;
