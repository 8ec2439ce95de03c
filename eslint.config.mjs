import { readdirSync, readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

// A page joins its scripts into one module, so each may use what the others declare.
const folder = "irt/present/web/scripts";
const sources = new Map(readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`, "utf8")]));
const declaredIn = (source) =>
  [...source.matchAll(/^(?:const|let|class|(?:async )?function) (\w+|[{[].*?[}\]] =)/gm)].flatMap(([, names]) => names.match(/\w+\b(?!:)/g));

export default [
  { ignores: [".venv", "site"] },
  js.configs.recommended,
  ...[...sources].map(([name, source]) => {
    const others = [...sources.values()].filter((other) => other !== source);
    const own = declaredIn(source);
    const shared = others.flatMap(declaredIn).filter((word) => !own.includes(word));
    const exported = own.filter((word) => others.some((other) => new RegExp(`\\b${word}\\b`).test(other)));
    return {
      files: [`${folder}/${name}`],
      languageOptions: { globals: { ...globals.browser, ...Object.fromEntries(shared.map((word) => [word, "readonly"])) } },
      rules: { "no-unused-vars": ["error", { varsIgnorePattern: `^(${exported.join("|")})$` }] },
    };
  }),
];
