import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import type { ToolCall } from "../../schemas/proposal.js";
import { ATTACHED, type Attached, type Script } from "./attached.js";
import { patchHeaders, withoutLargeText } from "./large-text.js";
import { Links, under } from "./links.js";
import type { HookInput } from "./protocol.js";
import { namedScripts, readScript } from "./scripts.js";
import { shellWords, type Words } from "./shell-words.js";

const SHELL_TOOLS = ["Bash", "PowerShell", "Monitor", "run_shell_command"];
const PATH_ARGUMENTS = ["file_path", "notebook_path", "path", "dir_path"];
const CHANGES_FOLDER = /^(cd|pushd|-C|--(ch)?dir(ectory)?|--prefix|--cwd)$/;
const MAX_FOLDERS = 64;
const MAX_SHOWN_SCRIPTS = 4;

/** The model words a shell command's description anew on each try, which would make each try a new action. */
export function readCall({ tool_name: tool, tool_input: input, cwd }: HookInput): {
  call: ToolCall;
  description?: string;
} {
  if (typeof tool !== "string" || typeof input !== "object" || input === null || Array.isArray(input)) {
    throw new Error("Its input needs a tool_name, and an object as tool_input");
  }
  const { [ATTACHED]: _, ...given } = input as ToolCall["arguments"];
  if (!SHELL_TOOLS.includes(tool)) return { call: { tool, arguments: given, cwd } };
  const { description, ...rest } = given;
  const folder =
    cwd && tool === "run_shell_command" && typeof rest.dir_path === "string" && resolve(cwd, rest.dir_path);
  if (typeof description !== "string") return { call: { tool, arguments: given, cwd: folder || cwd } };
  return { call: { tool, arguments: rest, cwd: folder || cwd }, description };
}

function placesOf(word: string, folders: Iterable<string>): string[] {
  const path = word.replace(/^~(?=$|\/)/, homedir);
  return isAbsolute(path) ? [path] : Array.from(folders, (folder) => under(folder, path));
}

/** Follows each word from every folder that the line may be in by then, and returns the scripts among them. */
function followWords(commands: Words[], start: string[], links: Links): string[] {
  const folders = new Set(start);
  const realPlaces = (word: string): string[] =>
    placesOf(word, folders)
      .flatMap((place) => [place, ...links.matches(place)])
      .map((place) => links.follow(place));
  const enter = (word: string): void => {
    for (const place of placesOf(word, folders)) {
      if (!links.stat(links.follow(place))?.isDirectory()) continue;
      if (folders.size < MAX_FOLDERS) folders.add(resolve(place));
      else links.incomplete = true;
    }
  };
  for (const words of commands) {
    // A path may be the end of a word, as in `--file=x`, `if=x`, `-ox` and curl's `@x`.
    const parts = words.flatMap((word) => [word, ...(/^([^=@]*[=@]+|-\w)(.+)/.exec(word)?.slice(1) ?? [])]);
    for (const [at, word] of parts.entries()) {
      if (links.incomplete) break;
      realPlaces(word);
      const before = parts.slice(Math.max(0, at - 2), at);
      if (before.some((each) => CHANGES_FOLDER.test(each.replace(/=$/, "")))) enter(word);
    }
  }
  return namedScripts(commands, (word) => realPlaces(word).filter((path) => links.stat(path)?.isFile()));
}

function namedPaths({ tool, arguments: given }: ToolCall): string[] {
  if (SHELL_TOOLS.includes(tool)) return [];
  const patch = tool === "apply_patch" && typeof given.command === "string" ? given.command : "";
  const patched = patchHeaders(patch).map((line) => /: (.+)/.exec(line)?.[1]?.trim());
  const included = tool === "read_many_files" ? [given.include].flat() : [];
  const paths = [...PATH_ARGUMENTS.map((name) => given[name]), ...patched, ...included];
  return paths.filter((path): path is string => typeof path === "string" && path.length <= 4096);
}

/** The action to propose for a call: the call itself, with what the gate can't see for itself. */
export async function actionFor(call: ToolCall, signal: AbortSignal): Promise<ToolCall> {
  const folders = typeof call.cwd === "string" && isAbsolute(call.cwd) ? [call.cwd] : [];
  const links = new Links();
  for (const place of [...folders, ...namedPaths(call).flatMap((path) => placesOf(path, folders))]) links.follow(place);

  const { command } = call.arguments;
  const line = SHELL_TOOLS.includes(call.tool) && typeof command === "string" ? command : "";
  const { commands, partial } = shellWords(line);
  const scripts: Record<string, Script> = {};
  for (const [index, path] of followWords(commands, folders, links).entries()) {
    scripts[path] = await readScript(path, index < MAX_SHOWN_SCRIPTS, signal);
  }

  const [sent, large = {}] = withoutLargeText(call);
  const attached: Attached = {
    ...(links.found.size > 0 && { links: Object.fromEntries(links.found) }),
    ...(Object.keys(scripts).length > 0 && { scripts }),
    ...(Object.keys(large).length > 0 && { large }),
    ...((partial || links.incomplete) && { unresolved: true }),
  };
  if (Object.keys(attached).length === 0) return call;
  return { ...call, arguments: { ...sent, [ATTACHED]: attached as ToolCall["arguments"] } };
}

/** A reviewer's narrower arguments as the tool takes them, with any large text put back. */
export function toolInput(narrowed: ToolCall, call: ToolCall): ToolCall["arguments"] {
  const { [ATTACHED]: attached, ...rest } = narrowed.arguments;
  const names = Object.keys((attached as Attached | undefined)?.large ?? {}).map(
    (path) => path.split(".")[0] as string,
  );
  if (names.includes("edits")) throw new Error("A list of edits that is this large can't be narrowed");
  return { ...rest, ...Object.fromEntries(names.map((name) => [name, call.arguments[name]])) } as ToolCall["arguments"];
}
