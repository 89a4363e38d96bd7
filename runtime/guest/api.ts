import type { ApiShape, MethodShape, Unregistration } from '../wire/guest-messages.js'
import { ask, lastAskId, withdraw } from './asks.js'
import { call } from './calls.js'
import { current, type GuestFrame } from './frames.js'
import { self } from './self.js'
import { startClockTimer } from './timers.js'
import { resolveElements } from './ui-resolve.js'

export type Method = (...args: unknown[]) => unknown
export type Noun = Readonly<Record<string, unknown>>

/** `dispose()` raises no event, so it goes straight to the host. */
const disposable =
  (kind: Unregistration['kind']) =>
  (raise: Method): Method =>
  (...args) =>
    (raise(...args) as Promise<unknown>).then((value) => {
      if (typeof value !== 'object' || value === null || !self.rules.worksBetweenEvents) return value
      const { name } = args[0] as { name: string }
      const dispose = (): Promise<void> => ask('unregister', { kind, name }, undefined, new Error())
      return Object.defineProperty(value, 'dispose', { value: dispose })
    })

/** The methods that do something in the realm besides raising their event. */
const LOCAL_PARTS: Record<string, (raise: Method) => Method> = {
  'clock.after': (raise) => (ms, callback) => startClockTimer('after', raise, ms, callback),
  'clock.every': (raise) => (ms, callback) => startClockTimer('every', raise, ms, callback),
  'session.waitUntil': (raise) => (work, options) => {
    ask('holdOpen', undefined)
    const id = lastAskId
    const release = (): void => withdraw(id)
    Promise.resolve(work).then(release, release)
    return raise(undefined, options)
  },
  'command.register': disposable('command'),
  'tool.register': disposable('tool'),
  'agent.register': disposable('agent'),
}

/** Without `frame`, a call belongs to whichever hook is running when it is made. */
export function createNoun(noun: string, methods: Record<string, MethodShape>, frame?: GuestFrame): Noun {
  const members: Record<string, unknown> = noun === 'ui' && !frame ? { resolve: resolveElements } : {}
  if (noun === 'plugin') Object.assign(members, { name: self.name, root: self.root })
  for (const [name, shape] of Object.entries(methods)) {
    const method = `${noun}.${name}`
    const raise: Method = (...args) => call(method, shape, args, frame ?? current)
    members[name] = LOCAL_PARTS[method]?.(raise) ?? raise
  }
  return Object.freeze(members)
}

let nouns: Record<string, Record<string, MethodShape>> = {}
let shared: unknown = Object.freeze({})

function build(frame?: GuestFrame): unknown {
  return Object.freeze(
    Object.fromEntries(Object.entries(nouns).map(([noun, methods]) => [noun, createNoun(noun, methods, frame)])),
  )
}

export function setApi(shape: ApiShape): void {
  nouns = self.rules.worksBetweenEvents ? { plugin: {}, ui: {} } : {}
  for (const [method, methodShape] of Object.entries(shape)) {
    const [noun, name] = method.split('.') as [string, string]
    nouns[noun] = { ...(Object.hasOwn(nouns, noun) && nouns[noun]), [name]: methodShape }
  }
  shared = build()
}

/** The `$` for a hook. In a profile where `$` stops working when its hook ends, each hook gets one of its own. */
export function apiFor(frame: GuestFrame): unknown {
  return self.rules.worksBetweenEvents ? shared : build(frame)
}
