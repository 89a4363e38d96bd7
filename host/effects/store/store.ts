import { SMALL_JSON_CHARS, StoredJson } from '../../../runtime/wire/stored-values.js'
import { failed, overLimit, type Call, type Noun, type World } from '../shared/world.js'
import { Table } from './table.js'

/** Where the table of each plugin is kept. */
export interface Tables {
  read<Result>(call: Call, look: (table: Table) => Result | Promise<Result>): Promise<Result>
  change<Result>(call: Call, edit: (table: Table) => Result): Promise<Result>
}

type Keyed = { key: string; ifVersion?: number }

const LISTED_KEY_BYTES = 16
const OUTCOME_KEYS = { set: 'isSet', delete: 'isDeleted' }

function memoryTables(): Tables {
  const tables = new Map<string, Table>()
  function tableOf({ plugin }: Call): Table {
    const table = tables.get(plugin.id) ?? new Table()
    tables.set(plugin.id, table)
    return table
  }
  return { read: async (call, look) => look(tableOf(call)), change: async (call, edit) => edit(tableOf(call)) }
}

/** A hook may have put anything in the place of the value that the caller gave. */
function jsonOf(value: unknown): string {
  const json: string | undefined = JSON.stringify(value)
  if (json === undefined) throw new Error('the value is not JSON data')
  return json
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
    const entry = await use(`get(${key})`, (kept) => kept.read(call, ({ entries }) => entries.get(key)))
    const { json, version = 0 } = entry ?? {}
    if (json !== undefined && json.length > SMALL_JSON_CHARS)
      return new StoredJson(isVersioned ? `{"value":${json},"version":${version}}` : json)
    const value: unknown = json === undefined ? undefined : JSON.parse(json)
    return isVersioned ? { value, version } : value
  }

  async function keys(_: unknown, call: Call): Promise<string[]> {
    return use('keys()', (kept) =>
      kept.read(call, async ({ entries }) => {
        await call.reserve(entries.size * LISTED_KEY_BYTES)
        return [...entries.keys()]
      }),
    )
  }

  /** Makes an edit if the key's version is as asked. Only a conditional call is told how it went. */
  function change(method: 'set' | 'delete', input: Keyed, call: Call, edit: (table: Table) => void): Promise<unknown> {
    const { key, ifVersion } = input
    return use(`${method}(${key})`, (kept) =>
      kept.change(call, (table) => {
        const versionNow = (): number => table.entries.get(key)?.version ?? 0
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
      set: (input: Keyed & { value?: unknown; json?: string }, call: Call) =>
        change('set', input, call, (table) => {
          if (table.set(input.key, input.json ?? jsonOf(input.value), limits.storeBytes)) return
          throw overLimit(`$.store.set(${input.key}): the size of the store in bytes`, 'storeBytes', limits)
        }),
      delete: (input: Keyed, call: Call) => change('delete', input, call, (table) => table.delete(input.key)),
    },
    close: async () => void (await Promise.allSettled(pending)),
  }
}
