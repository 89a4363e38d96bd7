import type { Method } from './api.js'
import { ask, lastAskId, tell, withdraw } from './asks.js'
import { current, enterBackground, KILLED, nativeThen } from './frames.js'
import { hooksError } from './host.js'
import { self } from './self.js'
import { describeError, isThenable } from './tasks.js'

export function reportUncaught(source: string | undefined, error: unknown): void {
  if (error !== KILLED) tell('uncaught', { source, error: describeError(error) })
}

/** Waits with `wait` and runs `callback`, once or again and again. A refused wait ends it. Returns how to stop it. */
function repeat(source: string, wait: () => Promise<unknown>, repeats: boolean, callback: () => unknown): () => void {
  const owner = current
  let id = 0
  let isStopped = false
  const onThrow = (error: unknown): void => reportUncaught(`${source}: the callback threw`, error)

  function fire(): void {
    if (isStopped || (!self.rules.worksBetweenEvents && owner.task?.isOver !== false)) return
    if (self.rules.worksBetweenEvents) enterBackground(owner.hook)
    try {
      const result = callback()
      if (isThenable(result)) result.then(undefined, onThrow)
    } catch (error) {
      onThrow(error)
    }
    if (repeats && !isStopped) arm()
  }

  function arm(): void {
    nativeThen.call(wait(), fire, () => {})
    id = lastAskId
  }

  arm()
  return () => {
    isStopped = true
    withdraw(id)
  }
}

export function startClockTimer(name: 'after' | 'every', raise: Method, ms: unknown, callback: unknown): unknown {
  if (typeof ms !== 'number' || !Number.isFinite(ms) || ms < 0 || typeof callback !== 'function') {
    throw hooksError(`${self.name}: $.clock.${name} takes a non-negative number of milliseconds and a function`)
  }
  const period = name === 'every' ? Math.max(ms, 1) : ms
  const cancel = repeat(
    `$.clock.${name}`,
    () => raise(period) as Promise<unknown>,
    name === 'every',
    callback as () => unknown,
  )
  return Object.freeze({ cancel })
}

export function installTimers(): void {
  const running = new Map<unknown, () => void>()
  let lastTimer = 0
  const starter =
    (source: string, repeats: boolean) =>
    (callback: unknown, ms?: unknown, ...args: unknown[]): number => {
      if (typeof callback !== 'function') throw new TypeError(`${source} takes a function`)
      const timer = ++lastTimer
      const run = (): unknown => {
        if (!repeats) running.delete(timer)
        return callback(...args)
      }
      running.set(
        timer,
        repeat(source, () => ask('timer', Number(ms) || 0), repeats, run),
      )
      return timer
    }
  const clear = (timer: unknown): void => {
    running.get(timer)?.()
    running.delete(timer)
  }
  Object.assign(globalThis, {
    setTimeout: starter('setTimeout', false),
    setInterval: starter('setInterval', true),
    clearTimeout: clear,
    clearInterval: clear,
  })
}
