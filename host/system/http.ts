// Built on node:http. `fetch` can neither reach a Unix socket nor connect to given addresses, and Bun puts a stub in
// the place of undici whose `Agent` ignores both without a word.
import { type IncomingMessage, request as requestHttp } from 'node:http'
import { request as requestHttps } from 'node:https'
import { isIP, type LookupFunction } from 'node:net'
import { pipeline, type Transform } from 'node:stream'
import { constants, createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib'
import { messageOf } from '../../runtime/base/errors.js'
import { TextHead } from './text-head.js'

export interface HttpRequest {
  url: string | URL
  method: string
  headers: Record<string, string>
  body?: Buffer | string | undefined
  socketPath?: string | undefined
  /** Connects to one of these, and does not look the host's name up. */
  addresses?: readonly string[]
  signal: AbortSignal
}

type ByteStream = AsyncIterable<Buffer>

/** As in browsers, a compressed body may be empty or lack its trailer. */
const LENIENT = { finishFlush: constants.Z_SYNC_FLUSH }
const DECODERS = new Map<string, (firstByte: number) => Transform>([
  ['gzip', () => createGunzip(LENIENT)],
  ['x-gzip', () => createGunzip(LENIENT)],
  // Some servers leave out the zlib header, whose first byte ends in 8.
  ['deflate', (firstByte) => ((firstByte & 0x0f) === 8 ? createInflate(LENIENT) : createInflateRaw(LENIENT))],
  ['br', () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
])
const MAX_ENCODINGS = 5

/** Sends one request, and follows no redirect. Whoever gets the response reads its body or calls `close`. */
export function sendRequest(request: HttpRequest): Promise<HttpResponse> {
  const { url, method, body, socketPath, addresses, signal } = request
  const send = new URL(url).protocol === 'https:' ? requestHttps : requestHttp
  const headers = { ...request.headers, ...(body !== undefined && { 'content-length': Buffer.byteLength(body) }) }
  // A socket that a shared agent has kept open may lead to another address.
  const pinned = addresses && { agent: false, lookup: lookupAmong(addresses) }
  return new Promise((resolve, reject) => {
    send(url, { method, headers, socketPath, signal, ...pinned }, (message) => resolve(new HttpResponse(message)))
      .on('error', (error) => reject(withMessage(error)))
      .on('close', () => reject(new Error('the connection closed without a response')))
      .end(body)
  })
}

export class HttpResponse {
  readonly status: number
  readonly ok: boolean
  /** By names in lower case. The values of a repeated header are joined. */
  readonly headers: Record<string, string>
  readonly #message: IncomingMessage

  constructor(message: IncomingMessage) {
    this.#message = message
    this.status = message.statusCode ?? 0
    this.ok = this.status >= 200 && this.status < 300
    const headers = Object.entries(message.headersDistinct)
    this.headers = Object.fromEntries(headers.map(([name, values = []]) => [name, values.join(', ')]))
  }

  /** Where a redirect leads. Servers write it in UTF-8, and Node reads headers as Latin-1. */
  get location(): string | undefined {
    const { location } = this.#message.headers
    return location && Buffer.from(location, 'latin1').toString()
  }

  /** Decompressed, unless it has an encoding that is unknown here. */
  body(): ByteStream {
    const encodings = this.headers['content-encoding']?.toLowerCase().split(',') ?? []
    if (encodings.length > MAX_ENCODINGS) throw new Error(`the response has more than ${MAX_ENCODINGS} encodings`)
    const decoders = encodings.flatMap((name) => DECODERS.get(name.trim()) ?? [])
    return decoders.length < encodings.length ? this.#message : decoders.reduceRight<ByteStream>(decoded, this.#message)
  }

  /** The whole body, or `undefined` if it is larger than `maxBytes`. It waits for `reserve` before it keeps a chunk. */
  async text(maxBytes: number, reserve?: (bytes: number) => Promise<void>): Promise<string | undefined> {
    try {
      if (Number(this.headers['content-length']) > maxBytes) return undefined
      const head = new TextHead(maxBytes)
      for await (const chunk of this.body()) {
        await reserve?.(chunk.length)
        head.add(chunk)
        if (head.isTruncated) return undefined
      }
      return head.text().replace(/^\uFEFF/, '')
    } finally {
      this.close()
    }
  }

  close(): void {
    this.#message.destroy()
  }
}

async function* decoded(source: ByteStream, decoderFor: (firstByte: number) => Transform): ByteStream {
  const chunks = source[Symbol.asyncIterator]()
  const first = await chunks.next()
  if (first.done) return
  const decoder = decoderFor(first.value[0] ?? 0)
  decoder.write(first.value)
  // An error in either stream reaches whoever reads the decoder.
  yield* pipeline({ [Symbol.asyncIterator]: () => chunks }, decoder, () => {})
}

function lookupAmong(addresses: readonly string[]): LookupFunction {
  const found = addresses.map((address) => ({ address, family: isIP(address) }))
  return (_, { all }, callback) =>
    process.nextTick(() => (all ? callback(null, found) : callback(null, found[0]!.address, found[0]!.family)))
}

/** When every address of a host fails, Node's error has no message of its own. */
function withMessage(error: Error): Error {
  if (error instanceof AggregateError) error.message ||= error.errors.map(messageOf).join(', ')
  return error
}
