import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const inProject = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url))

export default defineConfig({
  root: inProject(''),
  resolve: { alias: { 'mod-run/client': inProject('dist/client.js'), 'mod-run': inProject('dist/index.js') } },
  // The plugins' own *.test.ts and *.tsx files are written for `mod-run test`, so only test/ is searched.
  test: {
    include: ['test/**/*.test.ts'],
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
})
