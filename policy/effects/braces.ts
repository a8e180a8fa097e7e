const MAX_ALTERNATIVES = 64;

/** Expands `a{b,c}` and `{1..3}`. It is undefined for nested braces and other forms, and for too many results. */
export function braceAlternatives(text: string): string[] | undefined {
  let results = [""];
  for (const [index, piece] of text.split(/\{([^{}]*)\}/).entries()) {
    const choices = index % 2 === 1 ? choicesOf(piece) : /[{}]/.test(piece) ? undefined : [piece];
    if (!choices || results.length * choices.length > MAX_ALTERNATIVES) return undefined;
    results = results.flatMap((start) => choices.map((choice) => start + choice));
  }
  return results;
}

function choicesOf(body: string): string[] | undefined {
  if (body.includes(",")) return body.split(",");
  const [from, to] = /^(0|[1-9]\d{0,5})\.\.([1-9]\d{0,5})$/.exec(body)?.slice(1).map(Number) ?? [];
  if (from === undefined || to === undefined || to < from || to - from >= MAX_ALTERNATIVES) return undefined;
  return Array.from({ length: to - from + 1 }, (_, i) => String(from + i));
}
