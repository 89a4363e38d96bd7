import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { PROFILES } from '../../runtime/contract/profiles.js'
import type { CompileTask } from '../../compiler/worker.js'
import type { CompileResult } from '../../runtime/base/module-graph.js'
import { compileRequest } from '../plugins/source-rules.js'

/** For the build. It compiles the templates, so that V8 has bytecode for what compiling an ordinary mod runs. */
export function warmUpCompiler(templates: string, compile: (task: CompileTask) => CompileResult): void {
  for (const name of readdirSync(templates)) {
    const root = join(templates, name)
    const entry = `hooks/${readdirSync(join(root, 'hooks')).find((file) => file.startsWith('register.'))}`
    const request = compileRequest({ name: 'my-mod', root, entry }, PROFILES.claude, PROFILES.claude.limits)
    const result = compile({ request })
    if ('errors' in result) throw new Error(`The template ${name} does not compile: ${result.errors[0].message}`)
  }
}
