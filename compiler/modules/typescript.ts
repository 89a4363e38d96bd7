import { createRequire } from 'node:module'
import type TS from 'typescript'

/** Only the compile worker imports this file. `require` loads the package three times as fast as `import`. */
export const ts: typeof TS = createRequire(import.meta.url)('typescript')
