import { isCelList, isCelMap, isCelUint } from "@bufbuild/cel";

/** Lists the distinct strings and numbers in a value of JSON or CEL, and with `keys`, the names of its fields too. */
export function textsOf(value: unknown, { keys }: { keys: boolean }): string[] {
  const texts = new Set<string>();
  const collect = (item: unknown): void => {
    if (typeof item === "string" || typeof item === "number" || typeof item === "bigint") texts.add(String(item));
    else if (isCelUint(item)) collect(item.value);
    else if (Array.isArray(item) || isCelList(item)) for (const each of item) collect(each);
    else if (typeof item === "object" && item !== null) {
      for (const [key, each] of isCelMap(item) ? item : Object.entries(item)) collect(keys ? [key, each] : each);
    }
  };
  collect(value);
  return [...texts];
}
