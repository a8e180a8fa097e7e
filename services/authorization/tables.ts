import { INBOX_TABLES } from "./inbox/inbox.js";

export const MIGRATIONS = [
  `create table "authorization".escalations (
     id text collate "C" primary key,
     seq int8 generated always as identity unique,
     agent text not null,
     status text not null,
     reviewers text[] not null,
     raised_at timestamptz not null,
     expires_at timestamptz not null,
     ended_at timestamptz,
     -- In lower case, for search. Retention empties it, and removes the two JSON bodies.
     summary text not null,
     raised text,
     state text
   );
   create index on "authorization".escalations (expires_at) where status = 'pending';
   create index on "authorization".escalations (seq) where status = 'pending';
   create index on "authorization".escalations (ended_at) where ended_at is not null and raised is not null;

   -- Votes and withdrawals that came before the routing that they need. A withdrawal has no deadline.
   create table "authorization".early (escalation_id text collate "C" not null, event text not null, due_at timestamptz);
   create index on "authorization".early (escalation_id);
   create index on "authorization".early (due_at) where due_at is not null;

   -- A permit's grant has no row until it is redeemed or revoked.
   create table "authorization".grants (
     id text collate "C" primary key,
     -- Set while the outcome is unknown.
     unconfirmed_digest text collate "C",
     due_at timestamptz,
     -- Set while the row is settled and still has its details, which retention removes.
     settled_at timestamptz,
     record text not null
   ) with (fillfactor = 80);
   create index on "authorization".grants (unconfirmed_digest) where unconfirmed_digest is not null;
   create index on "authorization".grants (due_at) where due_at is not null;
   create index on "authorization".grants (settled_at) where settled_at is not null;

   -- A restore can't know which grants were used after its backup, so all from before it are refused.
   create table "authorization".fence (not_before timestamptz not null);
   create index on "authorization".fence (not_before);

   ${INBOX_TABLES}`,
];
