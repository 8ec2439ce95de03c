// The checks of the pages' scripts, which `npx eslint .` runs.
//
// A page joins its scripts into one module, so they have no imports. Each file says in comments
// what it takes and what it gives:
//
//     /* global byId, html -- shared/dom.js */
//     /* exported List */
//
// ESLint itself refuses a name that a file uses and does not list, or lists and does not use. The
// rule below checks that the file named after the dashes does give that name.

import { readdirSync, readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const FOLDER = "irt/present/web/scripts";
const EXPORTED_COMMENT = /\/\* exported (?<names>[^*]+)\*\//;
const GLOBAL_COMMENT = /^ global (?<names>[^]+?)\s+-- (?<script>\S+) $/;
// The browser has globals by these names, which would hide a variable that was never declared.
const EASILY_MISTAKEN = ["close", "event", "length", "name", "origin", "screen", "status", "top"];

const scripts = readdirSync(FOLDER, { recursive: true })
  .filter((path) => path.endsWith(".js"))
  .map((path) => path.replaceAll("\\", "/"));
const exportedBy = new Map(scripts.map((script) => [script, readExported(script)]));

function splitNames(list) {
  return list.split(",").map((name) => name.trim());
}

function readExported(script) {
  const comment = readFileSync(`${FOLDER}/${script}`, "utf8").match(EXPORTED_COMMENT);
  return comment ? splitNames(comment.groups.names) : [];
}

function checkGlobalComments(context) {
  for (const comment of context.sourceCode.getAllComments()) {
    const taken = comment.value.match(GLOBAL_COMMENT)?.groups;
    if (!taken) continue;
    for (const name of splitNames(taken.names)) {
      if (!exportedBy.get(taken.script)?.includes(name)) {
        context.report({ loc: comment.loc, message: `${taken.script} does not export ${name}.` });
      }
    }
  }
}

const takesWhatIsExported = {
  create: (context) => ({ Program: () => checkGlobalComments(context) }),
};

/** Let a script leave unused what it exports. ESLint heeds that comment only outside modules. */
function allowingExports(script) {
  const varsIgnorePattern = `^(${exportedBy.get(script).join("|")})$`;
  return {
    files: [`${FOLDER}/${script}`],
    rules: { "no-unused-vars": ["error", { varsIgnorePattern }] },
  };
}

export default [
  { ignores: [".venv", "site"] },
  js.configs.recommended,
  {
    files: [`${FOLDER}/**/*.js`],
    languageOptions: { globals: globals.browser },
    plugins: { pages: { rules: { "takes-what-is-exported": takesWhatIsExported } } },
    rules: {
      "pages/takes-what-is-exported": "error",
      "no-restricted-globals": ["error", ...EASILY_MISTAKEN],
      curly: ["error", "multi-line"],
      "max-len": ["error", { code: 100 }],
      "no-multi-assign": "error",
      "no-nested-ternary": "error",
      "no-shadow": "error",
      "one-var": ["error", "never"],
    },
  },
  ...scripts.map(allowingExports),
];
