import { each } from "../reading.js";

/** A jq filter can't write or run anything, but it can print the environment and load other files. */
export const jqFilter = each((word, reading) => {
  // Without escapes and comments, strings are easy to find, and what they hold is only text.
  const code = /[\\#]/.test(word.text) ? word.text : word.text.replace(/"[^"]*"/g, '""');
  if (word.unknown || word.beneath || (word.glob && /[*?]/.test(word.text))) reading.unknown("the filter isn't known");
  if (/(?<![.\w$])(import|include|modulemeta)\b/.test(code)) reading.unknown("the filter loads other files");
  if (/(?<![.\w$])env\b|(?<![.\w])ENV\b/.test(code)) reading.add({ effect: "read", secret: true });
});
