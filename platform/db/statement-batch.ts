import pg from "pg";

type Row = Record<string, unknown>;
type Columns = [name: string, parse: (text: string) => unknown][];

export type Result = Pick<pg.QueryResult, "rows" | "command">;
export type Reply = (error: Error | undefined, result: Result) => void;

/** This holds the columns of each statement that one connection has prepared, by its name. */
export type Prepared = Map<string, Columns>;

export interface Statement {
  name: string;
  text: string;
  values: (string | Buffer | null)[];
  reply: Reply;
}

/**
 * These statements share one Sync message, so the server answers them all in one write. They succeed or fail together,
 * and only at the Sync, because that is where a statement outside a transaction commits.
 */
export class StatementBatch extends pg.Query {
  readonly statements: Statement[] = [];
  readonly #client: pg.Client;
  readonly #prepared: Prepared;
  readonly #results: Result[] = [];
  #rows: Row[] = [];
  #described: Columns = [];
  #ended = false;

  constructor(client: pg.Client, prepared: Prepared) {
    super("");
    this.#client = client;
    this.#prepared = prepared;
  }

  override submit = (connection: pg.Connection): void => {
    const parsed = new Set<string>();
    for (const { name, text, values } of this.statements) {
      const isNew = !this.#prepared.has(name) && !parsed.has(name);
      if (isNew) {
        parsed.add(name);
        // A batch that failed may have left it prepared.
        connection.close({ type: "S", name }, true);
        connection.parse({ name, text, types: [] }, true);
      }
      connection.bind({ statement: name, values: values as Buffer[] }, true);
      if (isNew) connection.describe({ type: "P" }, true);
      connection.execute(null, true);
    }
    connection.sync();
  };

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.#described = fields.map(({ name, dataTypeID }) => [name, this.#client.getTypeParser(dataTypeID, "text")]);
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const row: Row = {};
    let index = 0;
    for (const [column, parse] of this.#prepared.get(this.#current()) ?? this.#described) {
      const text = fields[index++];
      row[column] = typeof text === "string" ? parse(text) : null;
    }
    this.#rows.push(row);
  }

  handleCommandComplete({ text }: { text: string }): void {
    if (!this.#prepared.has(this.#current())) this.#prepared.set(this.#current(), this.#described);
    this.#results.push({ rows: this.#rows, command: text });
    this.#rows = [];
    this.#described = [];
  }

  handleError(error: Error): void {
    this.#end(error);
  }

  handleReadyForQuery(): void {
    this.#end(undefined);
  }

  #current(): string {
    return (this.statements[this.#results.length] as Statement).name;
  }

  #end(error: Error | undefined): void {
    if (this.#ended) return;
    this.#ended = true;
    for (const [index, { reply }] of this.statements.entries()) {
      reply(error, this.#results[index] as Result);
    }
  }
}
