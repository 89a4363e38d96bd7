import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'

/** TypeScript's one file names each of its sources in a comment. Transpiling needs these, and no editor's services. */
const NEEDED = /^\/\/ src\/(compiler\/|services\/(types|utilities|transpile|services)\.ts)/

/**
 * TypeScript as an ES module that exports as `ts` only the members which `users` name, so that a bundler drops the
 * rest. Loading all of it takes longer than compiling a mod: see "The edit loop" in docs/performance.md.
 */
export function slimTypeScript(users: readonly string[]): string {
  const whole = readFileSync(createRequire(import.meta.url).resolve('typescript'), 'utf8')
  const code = whole
    .split(/^(?=\/\/ src\/)/m)
    .filter((source) => NEEDED.test(source))
    .join('')
    // An object that lists a folder's exports would keep them all.
    .replace(/^__export\(/gm, '/* @__PURE__ */ $&')
  const members = new Set(users.flatMap((user) => user.match(/(?<=(?<![\w./-])ts\.)\w+/g) ?? []))
  return `${code}\nexport const ts = { ${[...members].join(', ')} }`
}
