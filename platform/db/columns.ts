/** Turns rows into one array for each column, which is how `unnest` takes a set in one statement. An absent value is null. */
export function columns<Row>(rows: readonly Row[], ...keys: (keyof Row)[]): unknown[][] {
  return keys.map((key) => rows.map((row) => row[key] ?? null));
}
