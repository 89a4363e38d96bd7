import * as z from 'zod'
import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { giveWay } from '../../../runtime/base/turns.js'
import { splitEntries } from './split-entries.js'
import { Table } from './table.js'

const FORMAT = 1
const PIECE_CHARS = 65_536

const header = z.object({ format: z.int() })
const entryList = z.array(z.object({ key: z.string(), version: z.int().positive(), value: z.unknown().nonoptional() }))
const body = z.object({ clock: z.int().nonnegative(), entries: entryList })

const utf8 = new TextDecoder('utf-8', { fatal: true })

export async function encodeTable(table: Table, plugin: string): Promise<Buffer> {
  const pieces: Buffer[] = []
  let text = `{"format":${FORMAT},"plugin":${JSON.stringify(plugin)},"clock":${table.clock},"entries":[`
  let comma = ''
  for (const [key, { version, json }] of table.entries) {
    text += `${comma}{"key":${JSON.stringify(key)},"version":${version},"value":${json}}`
    comma = ','
    if (text.length < PIECE_CHARS) continue
    pieces.push(Buffer.from(text))
    text = ''
    await giveWay()
  }
  return Buffer.concat([...pieces, Buffer.from(`${text}]}\n`)])
}

export async function decodeTable(bytes: Buffer, file: string): Promise<Table> {
  try {
    const { frame, pieces } = await splitEntries(bytes)
    const data: unknown = JSON.parse(utf8.decode(frame))
    const { format } = header.parse(data)
    if (format !== FORMAT) {
      const message = `The store ${file} has format ${format}, and this version of mod-run reads format ${FORMAT}.`
      throw new ModError('STORE_FORMAT_UNKNOWN', { message: `${message} Upgrade, or use another directory.` })
    }
    const table = new Table()
    const { clock, entries } = body.parse(data)
    table.clock = clock
    await restore(table, entries)
    for (const piece of pieces) await restore(table, entryList.parse(JSON.parse(`[${utf8.decode(piece)}]`)))
    return table
  } catch (error) {
    if (error instanceof ModError) throw error
    const fault = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, ' ') : messageOf(error)
    const message = `The store ${file} is damaged (${fault.slice(0, 200)}). Repair it, or move it away to start empty.`
    throw new ModError('STORE_DAMAGED', { message, cause: error })
  }
}

async function restore(table: Table, entries: z.infer<typeof entryList>): Promise<void> {
  await giveWay()
  for (const { key, version, value } of entries) table.restore(key, { version, json: JSON.stringify(value) })
  await giveWay()
}
