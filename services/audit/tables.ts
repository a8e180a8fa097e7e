export const MIGRATIONS = [
  `-- Rows under 8 KB are stored as they come: compressing each one would cost more than all the rest of the work.
   create table audit.events (
     seq int8 primary key,
     at timestamptz not null,
     time_ms int8 not null,
     subject uuid,
     name text not null,
     hash text not null,
     -- Either the CloudEvent, or its digest once it has been dropped.
     body text,
     digest text
   ) with (toast_tuple_target = 8160);
   create index on audit.events (subject) where subject is not null;

   -- What else an event can be found by.
   create table audit.terms (term uuid, seq int8, primary key (term, seq));

   -- One row. Replicas take turns on it, which makes one chain.
   create table audit.head (id int primary key check (id = 1), head text not null, seal text not null);`,

  "create table audit.restores (backup_at timestamptz not null, restored_at timestamptz not null);",
];
