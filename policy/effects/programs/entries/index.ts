import type { Programs } from "../../../../schemas/programs.js";
import { ARCHIVES } from "./archives.js";
import { CORE_FILES } from "./core-files.js";
import { CORE_TEXT } from "./core-text.js";
import { CREDENTIALS } from "./credentials.js";
import { DOCKER } from "./docker.js";
import { GH } from "./gh.js";
import { GIT } from "./git.js";
import { JAVASCRIPT } from "./javascript.js";
import { KUBECTL } from "./kubectl.js";
import { NETWORK } from "./network.js";
import { PYTHON } from "./python.js";
import { SEARCH } from "./search.js";
import { SHELL } from "./shell.js";
import { SYSTEM } from "./system.js";
import { TEXT_TOOLS } from "./text-tools.js";
import { TOOLCHAINS } from "./toolchains.js";

const GROUPS = [
  ...[CORE_TEXT, CORE_FILES, SHELL, SYSTEM, SEARCH, TEXT_TOOLS, ARCHIVES, NETWORK, CREDENTIALS],
  ...[GIT, GH, JAVASCRIPT, PYTHON, TOOLCHAINS, DOCKER, KUBECTL],
];

export const BUILT_IN: Programs = Object.fromEntries(
  GROUPS.flatMap((group) => Object.entries(group)).map(([name, entry]) => [
    name,
    { help: "--help --version", ...entry },
  ]),
);
