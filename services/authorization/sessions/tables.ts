export const SIGN_IN_MIGRATION = `
  -- The browser that pressed a link may press it again for a moment, since the first answer may never have reached it.
  alter table "authorization".spent_links add column browser text, add column spent_at timestamptz;

  -- The reviewers of the last configuration, so that a removal is noticed even across a restart.
  create table "authorization".known_reviewers (name text primary key);`;
