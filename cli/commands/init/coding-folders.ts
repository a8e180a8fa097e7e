import { realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, parse, relative, resolve } from "node:path";
import { UserError } from "../../../schemas/user-error.js";

const PROJECTS = '"/path/to/project", "/path/to/project/.claude/worktrees/*"';
const OWN_FILE = "escbus.yaml";
const HOME = '"/path/to/home"';

/**
 * Puts the project, the home and the configuration's own path into a template. The project need not exist here, since
 * the agent may run elsewhere.
 */
export async function withFolders(template: string, given: string, config: string): Promise<string> {
  if (!template.includes(PROJECTS)) return template;
  const home = resolve(process.env.ESCBUS_HOME_DIR || homedir());
  const project = resolve(given.replace(/^~(?=\/|$)/, () => home));
  if (/[*?]|\{.*,.*\}/.test(project)) {
    throw new UserError(`A mandate would read the folder ${project} as a pattern. Name another with --project.`);
  }
  if ((await stat(project).catch(() => undefined))?.isDirectory() === false) {
    throw new UserError(`${project} is a file. Give --project the project's folder.`);
  }
  if (project === home || project === parse(project).root) {
    console.error(`The agent may change nearly everything in ${project}. To narrow that, start again with --project.`);
  }
  // The hook reports where a link leads, so a project behind one is known by both paths.
  const paths = new Set([project, await realpath(project).catch(() => project)]);
  const projects = [...paths].flatMap((path) => [path, `${path.replace(/\/$/, "")}/.claude/worktrees/*`]);
  const guarded = await guardedPath(resolve(config), [...paths]);
  return template
    .replace(OWN_FILE, (usual) => (basename(config) === usual ? usual : `${usual}, ${JSON.stringify(guarded)}`))
    .replace(HOME, () => JSON.stringify(home))
    .replace(PROJECTS, () => projects.map((path) => JSON.stringify(path)).join(", "));
}

/** An absolute path within the project would make every search of the project ask, so there it is relative. */
async function guardedPath(config: string, projects: string[]): Promise<string> {
  const folder = dirname(config);
  const real = join(await realpath(folder).catch(() => folder), basename(config));
  const project = projects.find((path) => real.startsWith(`${path}/`));
  return project ? relative(project, real) : config;
}
