import { STANDING_CALLS_MIGRATION } from "./standing/tables.js";

export const MIGRATIONS = [
  `create table gate.proposals (
     agent text collate "C",
     id text collate "C",
     seq int8 generated always as identity,
     -- A hash of the whole proposal, which tells a repeat from a conflict.
     content text not null,
     run text collate "C",
     status text not null,
     at timestamptz not null,
     -- JSON. Retention removes both, and the id stays taken.
     state text,
     proposal text,
     primary key (agent, id)
   );
   create index on gate.proposals (agent, seq);
   create index on gate.proposals (agent, run, seq) where run is not null;
   create index on gate.proposals (agent, seq) where status = 'pending';
   create index on gate.proposals (at) where state is not null;

   -- What the gate remembers of each escalation, and the keys under which later proposals meet it.
   create table gate.history (id text collate "C" primary key, entry text not null);
   create table gate.marks (key uuid not null, until timestamptz not null, escalation_id text collate "C" not null);
   create index on gate.marks (key, until);
   create index on gate.marks (escalation_id);

   create table gate.reservations (
     key uuid not null,
     at timestamptz not null,
     amount numeric not null,
     keep_until timestamptz not null,
     -- The escalation whose ending releases it: any ending, or only one with no grant.
     escalation_id text collate "C",
     any_ending boolean not null
   );
   create index on gate.reservations (key, at);
   create index on gate.reservations (escalation_id) where escalation_id is not null;
   create index on gate.reservations (keep_until);

   -- The sum of a key's reservations after "since", so that judging never reads a whole window.
   create table gate.totals (
     key uuid,
     per_ms int8,
     since timestamptz not null,
     count int8 not null,
     amount numeric not null,
     primary key (key, per_ms)
   ) with (fillfactor = 50);

   create table gate.sources (
     id text collate "C",
     version text collate "C",
     source text not null,
     effective_at timestamptz,
     supersedes_id text collate "C",
     supersedes_version text collate "C",
     primary key (id, version)
   );
   create index on gate.sources (supersedes_id, supersedes_version) where supersedes_id is not null;

   create table gate.facts (key text collate "C" primary key, facts text not null, valid_until timestamptz not null);
   create index on gate.facts (valid_until);`,

  `alter table gate.reservations add column currency text;
   alter table gate.totals add column currency text;
   delete from gate.totals where count = 0;

   alter table gate.history add column needed_until timestamptz;
   update gate.history set needed_until = greatest(now(), (select max(until) from gate.marks where escalation_id = id));
   create index on gate.history (needed_until);

   -- This is grantIdOf of schemas/ids.ts. The database derives it, so that permits from older versions have it too.
   create function gate.grant_id(agent text, id text) returns uuid language sql immutable parallel safe as $$
     select left(encode(sha256(convert_to(format('["grant",%s,%s]', to_json(agent), to_json(id)), 'UTF8')), 'hex'), 32)::uuid
   $$;
   create index on gate.proposals (gate.grant_id(agent, id)) where status = 'permitted';

   -- Authorization reads this view when it is asked to revoke a grant, since no event would tell it soon enough.
   create view gate.permits as
     select gate.grant_id(agent, id) as grant_id, agent, id as proposal_id from gate.proposals where status = 'permitted';`,

  `-- The masked requests, calls and results of each run. Backups leave its rows out.
   create table gate.run_contexts (key text collate "C" primary key, context text not null, changed_at timestamptz not null);
   create index on gate.run_contexts (changed_at);`,
  STANDING_CALLS_MIGRATION,
];
