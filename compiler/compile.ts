import { GraphBuilder, type Outputs } from './modules/build.js'
import type { CompileRequest, CompileResult } from '../runtime/base/module-graph.js'
import type { Problem } from './modules/problem.js'
import { emptyFootprint } from './scan/findings.js'
import { scan } from './scan/scan.js'

/** Holds what the last compile of a request made of each file, so that an edit costs only the files that it changed. */
export interface OutputStore {
  read(): Outputs
  write(outputs: Outputs): void
}

/** Files in, a module graph or located errors out. It loads TypeScript and blocks, so it belongs on a worker. */
export function compile(request: CompileRequest, store?: OutputStore): CompileResult {
  const { plugin, root, kind, rules } = request
  const builder = new GraphBuilder(request, store?.read() ?? {})
  const refuse = (problems: Problem[]): CompileResult => {
    const [first, ...rest] = problems.map((problem) => ({ ...problem, plugin }))
    return { errors: [first!, ...rest], ...(builder.knowsInputs && { inputs: builder.inputs() }) }
  }

  const entry = builder.build()
  if (!entry || builder.problems.length > 0) return refuse(builder.problems)
  if (builder.modules.size > 1) store?.write(builder.outputs)
  const { footprint, problems } =
    kind === 'mod' ? scan(entry, builder.modules, rules) : { footprint: emptyFootprint(), problems: [] }
  if (problems.length > 0) return refuse(problems)

  return {
    graph: {
      root,
      entry: entry.key,
      modules: Object.fromEntries([...builder.modules].map(([key, { compiled }]) => [key, compiled])),
      footprint: { ...footprint, clients: [...builder.clients] },
      inputs: builder.inputs(),
    },
  }
}
