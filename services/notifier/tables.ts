export const MIGRATIONS = [
  `-- Retention empties state and body. The id stays, so that a repeated event asks nobody.
   create table notifier.escalations (
     id text collate "C" primary key,
     state text,
     body text,
     ended_at timestamptz
   ) with (fillfactor = 70);
   create index on notifier.escalations (ended_at) where ended_at is not null;

   -- All that one recipient is told of one escalation on one channel; or, with a note, one message on its own.
   create table notifier.deliveries (
     id text collate "C" primary key,
     escalation_id text collate "C",
     channel text not null,
     recipient text not null,
     note text,
     told text,
     revision int not null default 0,
     failures int not null default 0,
     held boolean not null default false,
     asked_at timestamptz,
     due_at timestamptz,
     lease text
   );
   create index on notifier.deliveries (escalation_id);
   create index on notifier.deliveries (channel, due_at) where due_at is not null;
   create index on notifier.deliveries (channel, recipient, asked_at) where asked_at is not null;
   create index on notifier.deliveries (channel, recipient, due_at) where held;`,

  `create index on notifier.escalations (id) where ended_at is null and body is not null;`,
];
