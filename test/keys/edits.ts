import fc from "fast-check";

/** `text` with a little cut out or put in, often at an end, where parsers are most lenient. */
export function edited(text: string): fc.Arbitrary<string> {
  const place = fc.oneof(fc.nat(text.length), fc.constantFrom(0, text.length - 1, text.length));
  const unit = fc.oneof(fc.constantFrom(..."019afAe.=-+ \n\0"), fc.string({ unit: "binary", maxLength: 1 }));
  return fc
    .tuple(place, fc.nat(2), fc.string({ unit, maxLength: 2 }))
    .map(([at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut))
    .filter((result) => result !== text);
}
