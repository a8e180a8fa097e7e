import { EndedSessions } from "../../platform/sessions/ended-sessions.js";

export const endedSessions = new EndedSessions("analytics");

export const MIGRATIONS = [
  `
  -- One row. A writer locks it first: all writers add to the same totals, so they would take turns anyway.
  create table analytics.ledger (one boolean primary key default true, pruned_before_ms int8 not null);
  insert into analytics.ledger (pruned_before_ms) values (0);

  -- "detail" sets apart the measures that have many names, so that a ranking never reads them.
  create table analytics.rollups (
    dimension text collate "C",
    grain_ms int8,
    detail boolean,
    bucket_ms int8,
    key text collate "C",
    measure text collate "C",
    value numeric not null,
    primary key (dimension, grain_ms, detail, bucket_ms, key, measure)
  ) with (fillfactor = 70);

  -- A batch's postings for one second. They answer for the part of a minute at each end of a period.
  create table analytics.journal (second_ms int8 not null, postings text not null);
  create index on analytics.journal (second_ms);

  create table analytics.cases (
    id uuid primary key,
    state text not null,
    closed_ms int8,
    -- These three are set once a person has approved, narrowed or rejected a call.
    verdict_ms int8,
    tool text collate "C",
    refused boolean
  );
  create index on analytics.cases (closed_ms) where closed_ms is not null;
  create index on analytics.cases (verdict_ms, id) where verdict_ms is not null;
  create index on analytics.cases (tool) where refused;

  create table analytics.runs (id uuid primary key, state text not null) with (fillfactor = 80);

  -- What a batch posted for a run, so that it can be moved when the run's level arrives.
  create table analytics.run_postings (run uuid not null, last_ms int8 not null, postings text not null);
  create index on analytics.run_postings (run);
  create index on analytics.run_postings (last_ms);

  create table analytics.units (
    run uuid,
    unit text collate "C",
    first_ms int8 not null,
    last_ms int8 not null,
    steps int not null,
    -- The time, the worker and the routing tier, with tabs between, so that the greatest is the latest.
    finish text collate "C",
    primary key (run, unit)
  );
  create index on analytics.units (last_ms);

  create table analytics.changed_calibrations (key text collate "C" primary key);
  ${endedSessions.table}`,

  `-- An older release leaves this false: the row is not yet in the sums by agent and clause, tool or trigger.
  alter table analytics.journal add column by_agent boolean not null default false;
  create index on analytics.journal (second_ms) where not by_agent;

  -- A call that was sent back for evidence is refused too. A state may hold what jsonb refuses, so its text is searched.
  update analytics.cases set refused = true, tool = lower(substring(state from '"tool":"([^"]*)"'))
  where verdict_ms is null and state like '%"decision":{"status":"evidence_requested"%';`,
];
