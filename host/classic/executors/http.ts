import { lookup } from 'node:dns/promises'
import { isRecord } from '../../../runtime/base/equal.js'
import { cut, parseJson, toJson } from '../../../runtime/base/data.js'
import { untilAborted } from '../../base/waiting.js'
import { sendRequest } from '../../system/http.js'
import type { HookCall } from '../format/hook.js'
import type { HttpHook } from '../format/types.js'
import { checkDestination } from './address-guard.js'
import { visibleEnv } from './environment.js'

const JSON_TYPE = /^application\/([\w.-]+\+)?json\s*(;|$)/i
const TEXT_FIELDS = ['reason', 'stopReason', 'systemMessage', 'additionalContext', 'permissionDecisionReason']

export async function runHttp(http: HttpHook, call: HookCall): Promise<object> {
  const { hook, limits, signal, policy } = call
  const { dialect } = hook.source
  const expand = expanderFor(http, call)
  const guard = { resolve: call.options.resolveHost ?? resolveBySystem, matcherMs: limits.matcherMs }
  const url = dialect.expandsUrl ? expand(http.url) : http.url
  const destination = await untilAborted(checkDestination(url, policy, guard), signal)
  const own = Object.entries(http.headers ?? {}).map(([name, value]) => [name, expand(value)] as const)
  const headers = { ...Object.fromEntries(own), 'content-type': 'application/json' }
  const response = await sendRequest({ ...destination, method: 'POST', headers, body: toJson(call.input), signal })
  if (!response.ok) {
    response.close()
    const { status } = response
    throw new Error(`the server answered ${status}${status < 400 ? ', and no redirect is followed' : ''}.`)
  }
  const body = (await response.text(limits.hookOutputBytes))?.trim()
  if (body === undefined)
    throw new Error(`its answer is larger than limits.hookOutputBytes (${limits.hookOutputBytes}).`)
  if (!body) return {}
  const output = parseJson(body)
  if (dialect.takesTextBody && !JSON_TYPE.test(response.headers['content-type'] ?? '')) {
    if (isRecord(output)) call.warn('HOOK_OUTPUT_INVALID', 'sent JSON without the type application/json: it is text.')
    return shortened({ systemMessage: body }, call)
  }
  if (!isRecord(output)) throw new Error('its answer is not a JSON object.')
  return shortened(output, call)
}

function expanderFor({ allowedEnvVars = [] }: HttpHook, call: HookCall): (text: string) => string {
  const env = visibleEnv(call)
  const valueOf = (name: string): string => {
    const { expandableVariables = [name] } = call.policy
    const lists = Object.entries({ allowedEnvVars, httpHookAllowedEnvVars: expandableVariables })
    const [missingFrom] = lists.find(([, names]) => !names.includes(name)) ?? []
    if (!missingFrom) return env[name] ?? ''
    call.warn('HOOK_FIELD_IGNORED', `sends nothing in the place of $${name}, which is not in ${missingFrom}.`)
    return ''
  }
  return (text) =>
    text
      .replaceAll(/\$\{(\w+)\}|\$([A-Za-z_]\w*)/g, (_, braced?: string, bare?: string) => valueOf(braced ?? bare!))
      .replaceAll(/[\r\n]/g, '')
      .replaceAll('\0', '')
}

async function resolveBySystem(hostname: string): Promise<string[]> {
  return (await lookup(hostname, { all: true })).map(({ address }) => address)
}

function shortened(output: Record<string, unknown>, { limits: { hookTextChars }, warn }: HookCall): object {
  for (const part of [output, output.hookSpecificOutput].filter(isRecord)) {
    for (const field of TEXT_FIELDS) {
      const text = part[field]
      if (typeof text !== 'string' || text.length <= hookTextChars) continue
      part[field] = cut(text, hookTextChars)
      warn('HOOK_OUTPUT_CUT', `has its ${field} cut at limits.hookTextChars (${hookTextChars}).`)
    }
  }
  return output
}
