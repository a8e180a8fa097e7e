import type { ProgramEffectName } from "../../../schemas/programs.js";

/** One word of a command, after the shell has removed its quotes. */
export interface Word {
  /** The value. For an unknown word it is the literal start, which may be empty. */
  text: string;
  /** The value isn't known: "one" is exactly one word, as in quotes, and "many" is any number of words. */
  unknown?: "one" | "many";
  /** The text is a pattern that the shell expands. */
  glob?: boolean;
  /** The word stands for files at or beneath the path in `text`, as `{}` does after `find -exec`. */
  beneath?: Reach;
  /** The word comes from a list of file names, one of which may look like an option. */
  listed?: boolean;
}

/** Which files beneath a folder a program reaches. With no field set, it reaches all of them. */
export interface Reach {
  /** A file is reached only if its base name matches one of these globs, in either case. */
  include?: string[];
  /** A file is left out if its base name matches one of these globs. */
  exclude?: string[];
  /** A folder is left out if its base name matches one of these globs. */
  excludeFolders?: string[];
  /** Names that start with a dot are left out. */
  skipsHidden?: boolean;
  /** What git ignores, or doesn't track, is left out. */
  skipsIgnored?: boolean;
  /** Symbolic links beneath the folder are followed. */
  followsLinks?: boolean;
}

export interface ProgramEffect {
  effect: ProgramEffectName;
  /** The file or folder as written, relative to the command's folder. On a `run` it is the script. */
  path?: Word;
  /** The effect also holds beneath the path, if that is a folder. */
  recursive?: Reach;
  /** A read shows names, sizes or the like, and none of the content. */
  namesOnly?: boolean;
  /** The path starts at the top of the repository, which may lie above the command's folder. */
  fromRepositoryRoot?: boolean;
  /** The host in lower case, without a port. It is absent where the program's own settings choose it. */
  host?: string;
  /** The command prints a credential. */
  secret?: boolean;
  /** The command discards work that can't be brought back. */
  destroys?: boolean;
  /** What couldn't be accounted for, on an `unknown`. */
  reason?: string;
}

/** A command that another one starts: either its words, which may open with assignments, or a line for a shell. */
export type InnerCommand = { words: Word[] } | { line: Word };

/** What one simple command does. */
export interface CommandReading {
  /** The program and its subcommand, such as "git push". */
  command: string;
  /** The options under their first spelling in the entry, alone and as `option=value`, and those that they imply. */
  options: string[];
  operands: Word[];
  /** The folders that the program changes to, in order. They apply to its paths and its inner commands. */
  folders: Word[];
  effects: ProgramEffect[];
  inner: InnerCommand[];
  /** Set if all that the command prints is the names of these files, one to a line. */
  lists?: Word[];
}
