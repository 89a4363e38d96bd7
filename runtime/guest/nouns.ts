import type { MethodShape, NounTable, WorkerToGuest } from '../wire/guest-messages.js'
import { createNoun, type Method } from './api.js'
import { current } from './frames.js'
import { drive, isGeneratorFunction } from './generators.js'
import { hooksError } from './host.js'
import type { ResultCodec } from './layer.js'
import { deepFreeze } from './plain.js'
import { self } from './self.js'
import type { Task } from './tasks.js'

/** The nouns (members of `$`, such as `$.notes`) that this plugin's `engine.create` hook added. */
const provided = new Map<string, Record<string, Method>>()

/** `$` crosses realms as a table of names. Each realm makes functions of it that raise the events of those names. */
export function nounCodec(): ResultCodec {
  const given = new Map<unknown, { name: string; entry: NounTable[string] }>()

  function entryOf(name: string, noun: unknown): NounTable[string] {
    const known = given.get(noun)
    if (known?.name === name) return known.entry
    const members = typeof noun === 'object' && noun !== null ? Object.entries(noun) : undefined
    if (!members?.every(([, member]) => typeof member === 'function'))
      throw hooksError(`$.${name} is not an object of functions`)
    provided.set(name, noun as Record<string, Method>)
    const shapeOf = (member: unknown): MethodShape => ({ kind: isGeneratorFunction(member) ? 'stream' : 'promise' })
    return {
      provider: self.name,
      methods: Object.fromEntries(members.map(([method, member]) => [method, shapeOf(member)])),
    }
  }

  return {
    read(table) {
      const built = Object.entries(table as NounTable).map(([name, entry]) => {
        const noun = createNoun(name, entry.methods)
        given.set(noun, { name, entry })
        return [name, noun]
      })
      return Object.fromEntries(built)
    },
    write: (result) =>
      Object.fromEntries(Object.entries(result as object).map(([name, noun]) => [name, entryOf(name, noun)])),
  }
}

/** Runs a method that this plugin added to `$`, once the call has passed every hook. */
export function runMethod(
  { noun, method, input }: WorkerToGuest['method']['payload'],
  task: Task<WorkerToGuest['method']['result']>,
): void {
  const members = provided.get(noun)!
  const value = members[method]!(deepFreeze(input), { signal: task.signal })
  const isStream = isGeneratorFunction(members[method])
  task.settle(isStream ? drive(value as AsyncGenerator, current, task.emit) : value, (settled) => ({ value: settled }))
}
