import * as z from 'zod'
import { method, op } from '../rows/define.js'
import { isRecord } from '../../base/equal.js'
import type { Fields } from '../rows/row.js'
import { fields, nonEmpty, optionalText, positive, record, typed } from '../rows/shapes.js'

type Response = { status: number; ok: boolean; headers: Record<string, string>; text: string }

const request = () => ({
  url: nonEmpty(),
  init: z
    .object({
      method: optionalText(),
      headers: record<Record<string, string>>().optional(),
      body: z.union([z.string(), z.object({ base64: z.string() })], 'expected a string or { base64 }').optional(),
      auth: optionalText(),
      socketPath: optionalText(),
      timeoutMs: positive().max(600_000).optional(),
      redirect: z.enum(['follow', 'manual']).optional(),
    })
    .optional(),
})

/** The core does not know which form the caller wants, so its chunks may hold both. */
function chunkFor({ text = '', base64 }: Fields, [, , options]: readonly unknown[]): unknown {
  if (typeof text !== 'string') return undefined
  if (!isRecord(options) || options.as !== 'bytes') return text ? { text } : undefined
  const bytes = base64 ?? Buffer.from(text).toString('base64')
  return bytes ? { base64: bytes } : undefined
}

function bodyAsChunks({ value }: Fields, args: readonly unknown[]): unknown[] {
  const chunk = isRecord(value) ? chunkFor({ text: value.text }, args) : undefined
  return chunk ? [chunk] : []
}

export const HTTP_EVENTS = {
  'http.fetch': () => op({ input: fields(request()), value: typed<Response>(), grant: 'net' }),
}

export const HTTP_METHODS = {
  'http.fetch': () => method({ takes: request(), pack: (args) => args }),
  'http.stream': () =>
    method({
      kind: 'stream',
      event: 'http.fetch',
      takes: { ...request(), options: z.object({ as: z.enum(['text', 'bytes']).optional() }).optional() },
      pack: ({ url, init }) => ({ url, init }),
      chunkFor,
      chunksOf: bodyAsChunks,
      unpack: ({ value }) => (isRecord(value) ? { ...value, text: '' } : value),
    }),
}
