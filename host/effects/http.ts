import { StringDecoder } from 'node:string_decoder'
import type { ModError } from '../../runtime/base/errors.js'
import { untilAborted } from '../base/waiting.js'
import { type HttpResponse, sendRequest } from '../system/http.js'
import { endpointOf } from './access/hosts.js'
import { httpNeed, type HttpTarget } from './access/needs.js'
import { inTime } from './shared/deadline.js'
import { failed, overLimit, type Call, type Noun, type World } from './shared/world.js'

interface Init {
  method?: string
  headers?: Record<string, string>
  body?: string | { base64: string }
  auth?: unknown
  socketPath?: string
  timeoutMs?: number
  redirect?: 'follow' | 'manual'
}

interface Hop extends HttpTarget {
  method: string
  headers: [name: string, value: string][]
  body: Buffer | undefined
}

const REDIRECTS = new Set([301, 302, 303, 307, 308])
const KEPT_ACROSS_ORIGINS = new Set(['accept', 'accept-language', 'content-type', 'user-agent'])
/** With these a mod could address another site than the granted one, or hide a second request in the body. */
const NEVER_SENT = new Set(['host', 'content-length', 'transfer-encoding', 'connection', 'upgrade'])

export function open({ access, limits }: World): Noun {
  async function follow(first: Hop, isManual: boolean, call: Call, signal: AbortSignal): Promise<HttpResponse> {
    for (let hop = first, redirects = 0; ; redirects++) {
      if (endpointOf(hop.url) === undefined) throw new Error(`${hop.url} is not an http or https URL`)
      const need = await httpNeed(hop, access)
      await call.demand(need)
      const socketPath = hop.socketPath && (need.target ?? hop.socketPath)
      const response = await sendRequest({ ...hop, headers: Object.fromEntries(hop.headers), socketPath, signal })
      const { status, location } = response
      if (isManual || !REDIRECTS.has(status) || location === undefined) return response
      response.close()
      if (redirects === limits.httpRedirects) {
        throw overLimit(`$.http.fetch(${first.url}): the number of redirects`, 'httpRedirects', limits)
      }
      hop = redirected(hop, status, new URL(location, hop.url))
    }
  }

  async function exchange(url: string, init: Init, call: Call, signal: AbortSignal): Promise<object> {
    const first = firstHop(url, init)
    const tooLarge = (what: string): ModError =>
      overLimit(`$.http.fetch(${url}): the size of the ${what} in bytes`, 'httpBodyBytes', limits)
    if ((first.body?.length ?? 0) > limits.httpBodyBytes) throw tooLarge('request')
    const response = await follow(first, init.redirect === 'manual', call, signal)
    try {
      const { status, ok, headers } = response
      const head = { status, ok, headers }
      if (first.method === 'HEAD' || status === 204 || status === 304) return { ...head, text: '' }
      const reserve = (bytes: number): Promise<void> => untilAborted(call.reserve(bytes), signal)
      const text = call.emit
        ? await emitBody(response.body(), call.emit)
        : await response.text(limits.httpBodyBytes, reserve)
      if (text === undefined) throw tooLarge('response')
      return { ...head, text }
    } finally {
      response.close()
    }
  }

  async function fetch({ url, init = {} }: { url: string; init?: Init }, call: Call): Promise<object> {
    const what = `$.http.fetch(${url})`
    try {
      const timeoutMs = init.timeoutMs ?? limits.httpMs
      return await inTime(what, timeoutMs, call.signal, (signal) => exchange(url, init, call, signal))
    } catch (error) {
      throw failed(what, error)
    }
  }

  return { methods: { fetch } }
}

function firstHop(url: string, { method = 'GET', headers = {}, body, auth, socketPath }: Init): Hop {
  if (auth !== undefined) throw new Error('only a handler of the host can use init.auth')
  if (method.toUpperCase() === 'CONNECT') throw new Error('CONNECT is not supported')
  return {
    url,
    socketPath,
    method: method.toUpperCase(),
    headers: Object.entries({ accept: '*/*', 'user-agent': 'mod-run', ...headers })
      .map(([name, value]): [string, string] => [name.toLowerCase(), value])
      .filter(([name]) => !NEVER_SENT.has(name)),
    body: typeof body === 'string' ? Buffer.from(body) : body && Buffer.from(body.base64, 'base64'),
  }
}

function redirected(hop: Hop, status: number, to: URL): Hop {
  const isSameOrigin = to.origin === new URL(hop.url).origin
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status <= 302 && hop.method === 'POST'
  return {
    url: to.href,
    socketPath: isSameOrigin ? hop.socketPath : undefined,
    method: becomesGet ? 'GET' : hop.method,
    headers: hop.headers.filter(
      ([name]) => (isSameOrigin || KEPT_ACROSS_ORIGINS.has(name)) && !(becomesGet && name.startsWith('content-')),
    ),
    body: becomesGet ? undefined : hop.body,
  }
}

/** Each chunk goes in both forms: only the caller's side knows which one it asked for. */
async function emitBody(body: AsyncIterable<Buffer>, emit: (chunk: unknown) => Promise<void>): Promise<''> {
  const decoder = new StringDecoder()
  for await (const chunk of body) await emit({ text: decoder.write(chunk), base64: chunk.toString('base64') })
  await emit({ text: decoder.end(), base64: '' })
  return ''
}
