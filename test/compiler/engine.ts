import { getQuickJS } from 'quickjs-emscripten'

/** Runs a graph in a bare QuickJS until no job is left, and returns the global `result`. */
export async function evaluate(
  graph,
  prelude = 'var __frameNow = () => {}, __frameResume = (_, value) => value, __forward = (hook) => hook',
) {
  using runtime = (await getQuickJS()).newRuntime()
  runtime.setModuleLoader(
    (key) => graph.modules[key].code,
    (importer, specifier) => graph.modules[importer].imports[specifier],
  )
  using context = runtime.newContext()
  // The library's own errors hold the engine's whole memory, which the reporter would print.
  const unwrap = ({ error, value }: any) => {
    if (error) throw new Error(JSON.stringify(error.consume(context.dump)))
    return value
  }
  unwrap(context.evalCode(prelude)).dispose()
  using done = unwrap(context.evalCode(graph.modules[graph.entry].code, graph.entry, { type: 'module' }))
  runtime.executePendingJobs().unwrap()
  const state = context.getPromiseState(done)
  if (state.type !== 'fulfilled' || !state.notAPromise) unwrap(state).dispose()
  return context.getProp(context.global, 'result').consume(context.dump)
}
