import { readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defaultExclude, defineConfig } from 'vitest/config'

const inProject = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url))

/** What installs packages, starts servers or waits out budgets. Every other test under test/ is fast. */
const SLOW = [
  'package',
  'readme',
  'conformance*',
  'api/**/*',
  'service/**/*',
  '**/runaways',
  'engine/recovery',
  '**/*.slow',
].map((name) => `test/${name}.test.ts`)

/** `mod-run` and its other entries are the built ones. */
const { exports } = JSON.parse(readFileSync(inProject('package.json'), 'utf8'))
const alias = Object.entries<any>(exports).map(([path, target]) => ({
  find: new RegExp(`^mod-run${path.slice(1)}$`),
  replacement: inProject(target.default ?? target),
}))

const project = (name: string, include: string[], exclude: string[] = []) => ({
  root: inProject(''),
  resolve: { alias },
  test: {
    name,
    include,
    exclude: [...defaultExclude, ...exclude],
    // A process runs one file after another, so that TypeScript and dist/ load once. each-file.ts tidies up between.
    isolate: false,
    setupFiles: ['test/support/each-file.ts'],
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
})

export default defineConfig({
  root: inProject(''),
  test: {
    globalSetup: 'test/support/each-run.ts',
    // By default one core is left to vitest itself, which has little to do here.
    maxWorkers: availableParallelism(),
    // The plugins' own *.test.ts and *.tsx files are written for `mod-run test`, so only test/ is searched.
    projects: [project('fast', ['test/**/*.test.ts'], SLOW), project('slow', SLOW)],
  },
})
