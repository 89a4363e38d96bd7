import { failed, overLimit, type Call, type Noun, type World } from '../shared/world.js'
import { Table } from './table.js'

/** Where the table of each plugin is kept. */
export interface Tables {
  read(call: Call): Promise<Table>
  change<Result>(call: Call, edit: (table: Table) => Result): Promise<Result>
}

type Keyed = { key: string; ifVersion?: number }

const OUTCOME_KEYS = { set: 'isSet', delete: 'isDeleted' }

function memoryTables(): Tables {
  const tables = new Map<string, Table>()
  function tableOf({ plugin }: Call): Table {
    const table = tables.get(plugin.id) ?? new Table()
    tables.set(plugin.id, table)
    return table
  }
  return { read: async (call) => tableOf(call), change: async (call, edit) => edit(tableOf(call)) }
}

/** A hook may have put anything in the place of the value that the caller gave. */
function asJson(value: unknown): unknown {
  const json: string | undefined = JSON.stringify(value)
  if (json === undefined) throw new Error('the value is not JSON data')
  return JSON.parse(json)
}

export function open({ store, limits }: World): Noun {
  const tables =
    store === undefined
      ? Promise.resolve(memoryTables())
      : import('./durable.js').then(({ durableTables }) => durableTables(store, limits.storeWaitMs))
  const pending = new Set<Promise<unknown>>()

  async function use<Result>(what: string, job: (kept: Tables) => Promise<Result>): Promise<Result> {
    const result = tables.then(job)
    pending.add(result)
    try {
      return await result
    } catch (error) {
      throw failed(`$.store.${what}`, error)
    } finally {
      pending.delete(result)
    }
  }

  async function get({ key, isVersioned }: Keyed & { isVersioned?: boolean }, call: Call): Promise<unknown> {
    const { value, version = 0 } = (await use(`get(${key})`, (kept) => kept.read(call))).get(key) ?? {}
    return isVersioned ? { value, version } : value
  }

  async function keys(_: unknown, call: Call): Promise<string[]> {
    return (await use('keys()', (kept) => kept.read(call))).entries().map(({ key }) => key)
  }

  /** Makes an edit if the key's version is as asked. Only a conditional call is told how it went. */
  function change(method: 'set' | 'delete', input: Keyed, call: Call, edit: (table: Table) => void): Promise<unknown> {
    const { key, ifVersion } = input
    return use(`${method}(${key})`, (kept) =>
      kept.change(call, (table) => {
        const versionNow = (): number => table.get(key)?.version ?? 0
        const isMet = ifVersion === undefined || ifVersion === versionNow()
        if (isMet) edit(table)
        return ifVersion === undefined ? undefined : { [OUTCOME_KEYS[method]]: isMet, version: versionNow() }
      }),
    )
  }

  return {
    methods: {
      get,
      keys,
      set: (input: Keyed & { value: unknown }, call: Call) =>
        change('set', input, call, (table) => {
          if (table.set(input.key, asJson(input.value), limits.storeBytes)) return
          throw overLimit(`$.store.set(${input.key}): the size of the store in bytes`, 'storeBytes', limits)
        }),
      delete: (input: Keyed, call: Call) => change('delete', input, call, (table) => table.delete(input.key)),
    },
    close: async () => void (await Promise.allSettled(pending)),
  }
}
