import { createRequire } from 'node:module'
import type TS from 'typescript'

/**
 * `import` would take three times as long as `require`. In the compile worker, the build replaces this file with the
 * part of TypeScript that compiler/ uses: see compiler/build/slim-typescript.ts.
 */
export const ts: typeof TS = createRequire(import.meta.url)('typescript')
