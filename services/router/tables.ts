export const MIGRATIONS = [
  `-- Once an escalation has ended only its id stays, so that a late or repeated event finds nothing to route.
   create table router.routings (id text collate "C" primary key, due_at timestamptz, routing text, escalation text);
   create index on router.routings (due_at) where due_at is not null;`,
  "create index on router.routings (id) where routing is not null;",
];
