import type { Redirect, Redirection } from "unbash";
import type { Word } from "../programs/types.js";
import { addOnPath } from "./paths.js";
import { type Expansion, expandQuoted, expandValue, expandWord } from "./words.js";

/** Records what redirects read and write, and returns the texts that they give the command as its input. */
export function followRedirects(redirects: readonly Redirection[], context: Expansion, isNested: boolean): Word[] {
  return redirects.flatMap((redirect) => {
    if (redirect.descriptor?.type === "FileDescriptorVariable") context.findings.unknown("a redirect to a variable");
    if (redirect.type === "HereString") return redirect.target ? expandValue(redirect.target, context) : [];
    if (redirect.type === "Redirect") {
      followFile(redirect, context);
      return [];
    }
    const { body, delimiter } = redirect;
    // Inside `$( )`, Bash also ends the document at a line that only starts with the delimiter, and runs what follows.
    const mayEndEarly =
      isNested && body.text.split("\n").some((line) => line.trimStart().startsWith(delimiter?.value ?? ""));
    // In an unquoted document, a backslash can join two lines into the delimiter.
    if (mayEndEarly || (!delimiter?.quoted && joinsIntoDelimiter(body.text, delimiter?.value ?? ""))) {
      context.findings.unknown("a here-document whose end shells disagree on");
    }
    return body.parts && !delimiter?.quoted ? expandQuoted(body.parts, context) : { text: body.text };
  });
}

function joinsIntoDelimiter(body: string, delimiter: string): boolean {
  return body
    .replaceAll("\\\n", "")
    .split("\n")
    .some((line) => line.trimStart() === delimiter);
}

function followFile({ operator, descriptor, target }: Redirect, context: Expansion): void {
  const { findings, scope } = context;
  const number = descriptor?.type === "FileDescriptor" ? descriptor.value : undefined;
  for (const word of target ? expandWord(target, context) : []) {
    const copies = operator.endsWith("&") && !word.unknown && /^(\d+-?|-)$/.test(word.text);
    const host = /^\/dev\/(?:tcp|udp)\/([^/]*)/.exec(word.text)?.[1];
    // Once a file is open as standard output, even for reading, /dev/stdout writes to it.
    if (copies ? !/^[12-]$/.test(word.text) : operator.startsWith("<") && (number === 1 || number === 2)) {
      findings.unknown("a redirect between open files");
    }
    if (host !== undefined) findings.add({ effect: "send", ...(!word.unknown && { host: host.toLowerCase() }) });
    if (copies || host !== undefined) continue;
    if (operator.startsWith("<")) addOnPath({ effect: "read" }, word, scope, findings);
    if (operator.includes(">")) addOnPath({ effect: "write" }, word, scope, findings);
  }
}
