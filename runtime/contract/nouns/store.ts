import * as z from 'zod'
import { getter, method, op, takesNothing, versionedValue } from '../rows/define.js'
import type { EventEntries, Fields } from '../rows/row.js'
import { demandStorable, refusalComesFirst } from '../rows/rules.js'
import { count, deleted, fields, nonEmpty, onlyTrue, optionalFlag, texts, typed, written } from '../rows/shapes.js'

const key = (): z.ZodString => nonEmpty().max(256)
const condition = () => z.object({ ifVersion: count().optional() }).optional()

function valueIfConditional(result: Fields, call: { input: Fields }): unknown {
  return call.input.ifVersion === undefined ? undefined : versionedValue(result, call)
}

export const STORE_EVENTS = {
  'store.get': {
    about: "Reads a value of the plugin's store, which lasts between sessions.",
    isPrivate: true,
    build: () =>
      op({
        input: fields({ key: key(), isVersioned: onlyTrue() }),
        pinned: ['isVersioned'],
        value: z.unknown(),
      }),
  },
  'store.set': {
    about: "Writes JSON data to the plugin's store.",
    isPrivate: true,
    build: () =>
      op({
        input: fields({ key: key(), value: z.unknown(), ifVersion: count().optional() }),
        pinned: ['ifVersion'],
        value: typed(() => z.union([written(), z.void()])),
        settle: (answer, context) =>
          context.input.ifVersion === undefined ? answer : refusalComesFirst('deny')(answer, context),
      }),
  },
  'store.delete': {
    about: "Removes a key from the plugin's store.",
    isPrivate: true,
    build: () =>
      op({
        input: fields({ key: key(), ifVersion: count().optional() }),
        pinned: ['ifVersion'],
        value: typed(() => z.union([deleted(), z.void()])),
      }),
  },
  'store.keys': {
    about: "Lists the keys of the plugin's store, oldest first.",
    isPrivate: true,
    build: () => getter(texts),
  },
} satisfies EventEntries

export const STORE_METHODS = {
  'store.get': () =>
    method({
      takes: { key: key(), options: z.object({ isVersioned: optionalFlag() }).nullish() },
      pack: (args) => ({ key: args.key, isVersioned: args.options?.isVersioned || undefined }),
      // A hook puts the version beside the value. A handler has only the value to answer with, and puts both in it.
      unpack: ({ value, version }, { input }) =>
        input.isVersioned && version !== undefined ? { value, version } : value,
    }),
  'store.set': () =>
    method({
      takes: { key: key(), value: z.unknown(), options: condition() },
      prepare: { 1: 'json' },
      pack: ({ options, ...entry }) => {
        demandStorable(entry.value)
        return { ...entry, ...options }
      },
      unpack: valueIfConditional,
    }),
  'store.delete': () =>
    method({
      takes: { key: key(), options: condition() },
      pack: (args) => ({ key: args.key, ...args.options }),
      unpack: valueIfConditional,
    }),
  'store.keys': takesNothing,
}
