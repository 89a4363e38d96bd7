import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { KeyedQueue } from '../../../runtime/base/semaphore.js'
import { inTime } from '../shared/deadline.js'
import type { Call } from '../shared/world.js'
import { commit, unlessMissing } from './commit.js'
import { pluginFolder } from './folder.js'
import { decodeTable, encodeTable } from './format.js'
import type { Tables } from './store.js'
import { Table } from './table.js'

/** Shared by all sessions, as the files are, so that they queue and do not race. */
const turns = new KeyedQueue()

/**
 * Each call reads the file, and so sees what any process has written before it. Only the parsing is spared, if the
 * bytes are the same: a file's times and size can be, after two quick writes.
 */
export function durableTables(directory: string, waitMs: number): Tables {
  const known = new Map<string, { bytes: Buffer; table: Table }>()
  const fileOf = ({ plugin }: Call): string => join(pluginFolder(directory, plugin.id), 'store.json')

  async function load(file: string): Promise<Table> {
    const bytes = await readFile(file).catch(unlessMissing)
    if (bytes === undefined) return new Table()
    const last = known.get(file)
    if (last && !last.table.isChanged && last.bytes.equals(bytes)) return last.table
    const table = await decodeTable(bytes, file)
    known.set(file, { bytes, table })
    return table
  }

  return {
    read(call, look) {
      const file = fileOf(call)
      return turns.run(file, async () => {
        call.signal.throwIfAborted()
        return look(await load(file))
      })
    },
    change<Result>(call: Call, edit: (table: Table) => Result): Promise<Result> {
      const file = fileOf(call)
      return turns.run(file, async () => {
        let result: Result | undefined
        const revise = async (): Promise<Buffer | undefined> => {
          const table = await load(file)
          result = edit(table)
          if (!table.isChanged) return undefined
          const bytes = await encodeTable(table, call.plugin.id)
          // Should the write fail, the file will not match these bytes.
          table.isChanged = false
          known.set(file, { bytes, table })
          return bytes
        }
        await inTime(`The write to ${file}`, waitMs, call.signal, (signal) => commit(file, revise, signal))
        return result as Result
      })
    },
  }
}
