import * as z from 'zod'
import { getter, method, op, takesNothing, versionedValue } from '../rows/define.js'
import type { Fields } from '../rows/row.js'
import { demandStorable, refusalComesFirst } from '../rows/rules.js'
import { count, fields, nonEmpty, onlyTrue, optionalFlag, typed } from '../rows/shapes.js'

const key = (): z.ZodString => nonEmpty().max(256)
const condition = () => z.object({ ifVersion: count().optional() }).optional()

function valueIfConditional(result: Fields, call: { input: Fields }): unknown {
  return call.input.ifVersion === undefined ? undefined : versionedValue(result, call)
}

export const STORE_EVENTS = {
  'store.get': () =>
    op({
      input: fields({ key: key(), isVersioned: onlyTrue() }),
      pinned: ['isVersioned'],
      value: z.unknown(),
    }),
  'store.set': () =>
    op({
      input: fields({ key: key(), value: z.unknown(), ifVersion: count().optional() }),
      pinned: ['ifVersion'],
      value: typed<{ isSet: boolean; version: number } | void>(),
      settle: (answer, context) =>
        context.input.ifVersion === undefined ? answer : refusalComesFirst('deny')(answer, context),
    }),
  'store.delete': () =>
    op({
      input: fields({ key: key(), ifVersion: count().optional() }),
      pinned: ['ifVersion'],
      value: typed<{ isDeleted: boolean; version: number } | void>(),
    }),
  'store.keys': () => getter<string[]>(),
}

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
