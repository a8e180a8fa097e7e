export const STANDING_APPROVALS_MIGRATION = `
  create table "authorization".standing_approvals (
    id text collate "C" primary key,
    seq int8 generated always as identity unique,
    agent text collate "C" not null,
    mandate_id text collate "C" not null,
    approvers text[] not null,
    until timestamptz not null,
    -- Set once it has been ended before its time, which is for good.
    ended boolean not null,
    approval text not null
  );
  create index on "authorization".standing_approvals (agent, until) where not ended;
  create index on "authorization".standing_approvals (until);

  -- The gate reads this view while it judges, so an approval begins and ends with the commit that says so.
  create view "authorization".unended_standing_approvals as
    select id, seq, agent, until, approval from "authorization".standing_approvals where not ended;`;
