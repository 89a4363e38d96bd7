import * as z from 'zod'
import { isRecord } from '../../base/equal.js'
import { method, op } from '../rows/define.js'
import { named } from '../rows/describe.js'
import type { EventEntries, Fields } from '../rows/row.js'
import { bytes, fields, nonEmpty, optionalText, positive, record, typed } from '../rows/shapes.js'

const headers = () => z.record(z.string(), z.string())
const response = () =>
  named('HttpResponse', z.object({ status: z.number(), ok: z.boolean(), headers: headers(), text: z.string() }))

const request = () => ({
  url: nonEmpty(),
  init: z
    .object({
      method: optionalText(),
      headers: record(headers).optional(),
      body: z.union([z.string(), bytes()], 'expected a string or { base64 }').optional(),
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
  'http.fetch': {
    about: 'Makes an HTTP request. It resolves whatever the status is.',
    build: () => op({ input: fields(request()), value: typed(response), grant: 'net' }),
  },
} satisfies EventEntries

export const HTTP_METHODS = {
  'http.fetch': () => method({ takes: request(), pack: (args) => args }),
  'http.stream': () =>
    method({
      about: 'Makes an HTTP request and streams the body. Hooks hear it as `http.fetch`.',
      yields: () => z.union([z.object({ text: z.string() }), bytes()]),
      kind: 'stream',
      event: 'http.fetch',
      takes: { ...request(), options: z.object({ as: z.enum(['text', 'bytes']).optional() }).optional() },
      pack: ({ url, init }) => ({ url, init }),
      chunkFor,
      chunksOf: bodyAsChunks,
      unpack: ({ value }) => (isRecord(value) ? { ...value, text: '' } : value),
    }),
}
