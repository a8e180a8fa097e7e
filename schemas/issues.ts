import { z } from "zod";
import { shortened } from "./visible.js";

type Issue = z.core.$ZodIssue;

const MAX_ISSUES = 5;

/** Of a union's branches, the one that the sender most likely meant is the one with the fewest complaints. */
function unfolded(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union" || issue.errors.length === 0) return [issue];
  const nearest = issue.errors.reduce((best, branch) => (branch.length < best.length ? branch : best));
  return nearest.flatMap((inner) => unfolded({ ...inner, path: [...issue.path, ...inner.path] }));
}

function sentence(issue: Issue, whole: string): string {
  const field = issue.path.length > 0 ? `"${z.core.toDotPath(issue.path)}"` : whole;
  if (issue.code === "unrecognized_keys") {
    return `${field} has no field ${issue.keys.map((key) => JSON.stringify(key)).join(", ")}`;
  }
  if (issue.code === "invalid_type" && issue.message.endsWith("received undefined")) return `${field} is required`;
  return /^(must|is) /.test(issue.message) ? `${field} ${issue.message}` : `${field}: ${issue.message}`;
}

/** What is wrong with a request or an event, naming each field. */
export function describeIssues(error: z.ZodError, whole: string): string {
  const sentences = error.issues.slice(0, MAX_ISSUES).flatMap(unfolded).slice(0, MAX_ISSUES);
  return `${sentences.map((issue) => shortened(sentence(issue, whole), 600)).join("; ")}.`;
}
