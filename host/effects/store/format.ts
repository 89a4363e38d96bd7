import * as z from 'zod'
import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { Table } from './table.js'

const FORMAT = 1

const header = z.object({ format: z.int() })
const body = z.object({
  clock: z.int().nonnegative(),
  entries: z.array(z.object({ key: z.string(), version: z.int().positive(), value: z.unknown().nonoptional() })),
})

export function encodeTable(table: Table, plugin: string): string {
  return `${JSON.stringify({ format: FORMAT, plugin, clock: table.clock, entries: table.entries() })}\n`
}

export function decodeTable(bytes: Buffer, file: string): Table {
  try {
    const data: unknown = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    const { format } = header.parse(data)
    if (format !== FORMAT) {
      const message = `The store ${file} has format ${format}, and this version of mod-run reads format ${FORMAT}.`
      throw new ModError('STORE_FORMAT_UNKNOWN', { message: `${message} Upgrade, or use another directory.` })
    }
    const { clock, entries } = body.parse(data)
    return new Table(clock, entries)
  } catch (error) {
    if (error instanceof ModError) throw error
    const fault = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, ' ') : messageOf(error)
    const message = `The store ${file} is damaged (${fault.slice(0, 200)}). Repair it, or move it away to start empty.`
    throw new ModError('STORE_DAMAGED', { message, cause: error })
  }
}
