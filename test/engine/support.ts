import { createHost } from 'mod-run'
import { afterAll, onTestFinished, vi } from 'vitest'
import { mod } from '../support/folders.js'

export const PROFILES = ['claude', 'qwen']
export const POOLS = ['dedicated', 'shared']

/** A budget that a test waits out, yet that a quick hook keeps on a busy machine. */
export const SHORT_MS = 400
export const HANG = 'await new Promise(() => {})'
/** A search that polls no interrupts and takes hours. */
export const STUCK = `Array.prototype.includes.call({ length: 2 ** 50 }, 1)`

export const guard = (body, more = {}) => ({ body, failClosed: true, ...more })

/** A mod's hook on `tool.call`, with a `.catch` where `handler` is given. */
export const onCall = (body, handler?) =>
  `on('tool.call', async ($, e, next) => { ${body} })${handler === undefined ? '' : `.catch(async ($, e, next) => { ${handler} })`};`

export const onEvent = (event, body) => `on('${event}', async ($, e, next) => { ${body} });`

export const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 })
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
export const rejection = (promise): Promise<any> =>
  promise.then(
    (value) => Promise.reject(new Error(`It resolved to ${JSON.stringify(value)}.`)),
    (error) => error,
  )

/** Waits until this process's threads have computed for `ms`. Unlike a sleep, it waits longer for a starved worker. */
export function spunFor(ms) {
  const start = process.cpuUsage()
  return until(() => {
    if (process.cpuUsage(start).user < ms * 1000) throw new Error('Nothing spins.')
  })
}

export function deferred() {
  const parts: any = {}
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }))
  return parts
}

/** A core that answers when the test says so, or fails when its signal aborts. */
export function heldCore() {
  const [started, answer] = [deferred(), deferred()]
  const core = vi.fn((_e, { signal }) => {
    started.resolve(signal)
    signal.addEventListener('abort', () => answer.reject(signal.reason))
    return answer.promise
  })
  return { core, started: started.promise, answer: answer.resolve }
}

/**
 * One host for a test file. Its `open` takes mods by name, outermost first: each is the body of `register`, or
 * `{ body, manifest, files }` with the fields of a plugin's specification.
 */
export function fileHost(hostOptions = {}) {
  const host = createHost(hostOptions)
  afterAll(() => host.close())

  return async function open(mods, options: any = {}) {
    const plugins = Object.entries<any>(mods).map(([name, given]) => {
      const { body, manifest, files, ...spec } = typeof given === 'string' ? ({ body: given } as any) : given
      return { dir: mod(name, body, manifest, files), ...spec }
    })
    const [logs, failures, recoveries]: any[][] = [[], [], []]
    const lines: string[] = []
    const on = {
      log: (log) => logs.push(log) && lines.push(log.text),
      failure: (failure) => failures.push(failure),
      recovery: (recovery) => recoveries.push(recovery),
      ...options.on,
    }
    const session: any = await host.openSession({ plugins, ...options, on })
    onTestFinished(() => session.close())
    const tool = vi.fn((e: any): any => ({ result: e.text ?? 'ran' }))
    const call = (input = {}, more = {}) =>
      session.dispatch('tool.call', { tool: 'Bash', ...input }, { core: tool, ...more })
    return { session, call, tool, logs, lines, failures, recoveries, dirs: plugins.map(({ dir }) => dir) }
  }
}
