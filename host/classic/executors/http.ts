import { lookup } from 'node:dns/promises'
import { type IncomingMessage, request as httpRequest } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { isIP, type LookupFunction } from 'node:net'
import { isRecord } from '../../../runtime/base/equal.js'
import { cut, parseJson, toJson } from '../../../runtime/base/data.js'
import type { Execution } from '../format/hook.js'
import type { HttpHook } from '../format/types.js'
import { untilAborted } from '../../base/waiting.js'
import { checkDestination, type Destination } from './address-guard.js'
import { visibleEnv } from './environment.js'

const JSON_TYPE = /^application\/([\w.-]+\+)?json\s*(;|$)/i
const TEXT_FIELDS = ['reason', 'stopReason', 'systemMessage', 'additionalContext', 'permissionDecisionReason']

export async function runHttp(http: HttpHook, execution: Execution): Promise<object> {
  const { hook, limits, signal } = execution
  const { dialect } = hook.source
  const env = new Map(Object.entries(visibleEnv(execution)).filter(([name]) => http.allowedEnvVars?.includes(name)))
  const expand = (text: string): string =>
    text
      .replaceAll(
        /\$\{(\w+)\}|\$([A-Za-z_]\w*)/g,
        (_, braced?: string, bare?: string) => env.get(braced ?? bare!) ?? '',
      )
      .replaceAll(/[\r\n]/g, '')
      .replaceAll('\0', '')
  const guard = { resolve: execution.options.resolveHost ?? resolveBySystem, matcherMs: limits.matcherMs }
  const url = dialect.expandsUrl ? expand(http.url) : http.url
  const destination = await untilAborted(checkDestination(url, execution.network, guard), signal)
  const headers = Object.entries(http.headers ?? {}).map(([name, value]) => [name, expand(value)] as const)
  const response = await post(destination, Object.fromEntries(headers), toJson(execution.input), signal)
  try {
    const status = response.statusCode ?? 0
    if (status >= 300)
      throw new Error(`the server answered ${status}${status < 400 ? ', and no redirect is followed' : ''}.`)
    const body = await readBody(response, limits.hookOutputBytes)
    if (!body) return {}
    if (JSON_TYPE.test(response.headers['content-type'] ?? '')) return outputIn(body, limits.hookTextChars)
    if (!dialect.takesTextBody) throw new Error('its answer is not of the type application/json.')
    return { systemMessage: cut(body, limits.hookTextChars) }
  } finally {
    response.destroy()
  }
}

async function resolveBySystem(hostname: string): Promise<string[]> {
  return (await lookup(hostname, { all: true })).map(({ address }) => address)
}

function post(
  { url, addresses }: Destination,
  own: Record<string, string>,
  body: string,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const checked = addresses.map((address) => ({ address, family: isIP(address) }))
  const lookupChecked: LookupFunction = (_, { all }, callback) =>
    process.nextTick(() => (all ? callback(null, checked) : callback(null, checked[0]!.address, checked[0]!.family)))
  const headers = { ...own, 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) }
  const request = url.protocol === 'https:' ? httpsRequest : httpRequest
  return new Promise((resolve, reject) => {
    // No shared agent: a socket that it kept open may lead to an address that was never checked.
    const options = { method: 'POST', headers, signal, agent: false, lookup: lookupChecked }
    request(url, options, resolve).on('error', reject).end(body)
  })
}

async function readBody(response: IncomingMessage, capBytes: number): Promise<string> {
  const chunks: Buffer[] = []
  let bytes = 0
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length
    if (bytes > capBytes) throw new Error(`its answer is larger than limits.hookOutputBytes (${capBytes}).`)
    chunks.push(chunk)
  }
  return new TextDecoder().decode(Buffer.concat(chunks)).trim()
}

function outputIn(body: string, textChars: number): object {
  const output = parseJson(body)
  if (!isRecord(output)) throw new Error('its answer is not a JSON object.')
  for (const part of [output, output.hookSpecificOutput].filter(isRecord)) {
    for (const field of TEXT_FIELDS) if (typeof part[field] === 'string') part[field] = cut(part[field], textChars)
  }
  return output
}
