export const STANDING_CALLS_MIGRATION = `
  -- An approval's count is its highest number here, so a call and its place in the count commit together.
  create table gate.standing_calls (
    approval_id text collate "C",
    number int,
    agent text collate "C" not null,
    proposal_id text collate "C" not null,
    at timestamptz not null,
    approval_until timestamptz not null,
    primary key (approval_id, number)
  );
  create index on gate.standing_calls (approval_until);

  -- Authorization reads this view to say what an approval has covered.
  create view gate.covered_calls as
    select approval_id, number, proposal_id, calls.at, state, proposal
    from gate.standing_calls as calls left join gate.proposals on proposals.agent = calls.agent and id = proposal_id;

  -- Until authorization has made its view, there are no approvals, and every call asks.
  create function gate.standing_approvals(agents text[], at_time timestamptz) returns table (approval text, used int)
  language plpgsql as $$ begin
    return query
      select given.approval, coalesce((select max(number) from gate.standing_calls where approval_id = given.id), 0)
      from "authorization".unended_standing_approvals as given
      where given.agent = any(agents) and given.until > at_time order by given.seq;
  exception when undefined_table or invalid_schema_name then return;
  end $$;`;
