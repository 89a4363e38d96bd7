import type { LoadRequest, PlacedRegistration } from '../wire/guest-messages.js'
import { setApi } from './api.js'
import { tell } from './asks.js'
import { current } from './frames.js'
import { hooksError, host } from './host.js'
import { Layer, resultCodecs, memos } from './layer.js'
import { nounCodec, runMethod } from './nouns.js'
import { deepFreeze } from './plain.js'
import { type On, HookRegistry } from './registry.js'
import { becomePlugin, self } from './self.js'
import { offer, type Task } from './tasks.js'

let registry = new HookRegistry()
/** The `session.start` hooks that are running. They may still call `on`. */
const starting = new Set<Task>()

/** The test kit gives each test a set of stubs of its own. */
export function replaceRegistry(): HookRegistry {
  return (registry = new HookRegistry())
}

async function load({ entry, options, api, ...identity }: LoadRequest): Promise<PlacedRegistration[]> {
  becomePlugin(identity)
  setApi(api)
  let isLoading = true
  const announce = (): void => tell('registrations', registry.describe())
  const on: On = (pattern, ...rest) => {
    if (isLoading) return registry.add(pattern, rest)
    const { task } = current
    if (task && starting.has(task) && !task.isOver && self.rules.worksBetweenEvents)
      return registry.add(pattern, rest, announce)
    throw hooksError(`on("${String(pattern)}") was called after the plugin had loaded`)
  }
  const { register } = (await host.importModule(entry)) as { register?: unknown }
  if (typeof register !== 'function') throw hooksError('the module has no export named register that is a function')
  await register(on, deepFreeze(options))
  isLoading = false
  return registry.describe()
}

export function installPluginServices(): void {
  resultCodecs.set('engine.create', nounCodec)
  offer({
    load: (request, task) => task.settle(load(request), (registrations) => registrations),
    api: setApi,
    hook(request, task) {
      if (request.event === 'session.start') starting.add(task)
      new Layer(request, task, registry.hooksOn(request.event)).runHooks()
    },
    catch: (request, task) => new Layer(request, task, registry.hooksOn(request.event)).runHandlers(request),
    forget: (id) => memos.delete(id),
    method: runMethod,
  })
}
