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

async function load(file: string): Promise<Table> {
  const bytes = await readFile(file).catch(unlessMissing)
  return bytes === undefined ? new Table() : decodeTable(bytes, file)
}

/** Nothing is cached: each call sees what any process has written before it. */
export function durableTables(directory: string, waitMs: number): Tables {
  const fileOf = ({ plugin }: Call): string => join(pluginFolder(directory, plugin.id), 'store.json')
  return {
    read: (call) => turns.run(fileOf(call), () => load(fileOf(call))),
    change<Result>(call: Call, edit: (table: Table) => Result): Promise<Result> {
      const file = fileOf(call)
      return turns.run(file, async () => {
        let result: Result | undefined
        const revise = async (): Promise<string | undefined> => {
          const table = await load(file)
          result = edit(table)
          return table.isChanged ? encodeTable(table, call.plugin.id) : undefined
        }
        await inTime(`The write to ${file}`, waitMs, call.signal, (signal) => commit(file, revise, signal))
        return result as Result
      })
    },
  }
}
