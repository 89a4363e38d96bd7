import { cut, parseJson } from '../../runtime/base/data.js'
import { ModError } from '../../runtime/base/errors.js'
import type { HookModel } from './format/types.js'

export interface OpenAiModelOptions {
  /** The part before `/chat/completions`, which usually ends in `/v1`. */
  baseUrl: string
  /** For the hooks that name no model. */
  model: string
  apiKey?: string
  /** Further fields of each request, such as a provider's switch for reasoning. */
  body?: Record<string, unknown>
}

interface ChatReply {
  choices?: { finish_reason?: string; message?: { content?: unknown } }[]
  error?: { param?: unknown; message?: unknown }
}

/** Reasoning models refuse these two. */
const REFUSABLE = ['max_tokens', 'temperature']
/** A reasoning model's limit also counts the tokens that it thinks with. */
const REASONING_TOKENS = 4000
const MAX_REPLY_BYTES = 4 * 1024 * 1024

/** A `model` for prompt hooks that asks any endpoint with OpenAI's chat completions API. */
export function openAiModel({ baseUrl, model: fallback, apiKey, body }: OpenAiModelOptions): HookModel {
  const url = `${baseUrl.replace(/\/$/, '')}/chat/completions`
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'mod-run',
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  }
  /** By model, the fields that the endpoint has refused. */
  const refusals = new Map<string, string[]>()

  return async function ask(request) {
    const { system, prompt, model = fallback, temperature, maxTokens, signal } = request
    const refused = refusals.get(model) ?? []
    const reasons = refused.includes('max_tokens') || body?.max_completion_tokens !== undefined
    const fields = {
      model,
      messages: [
        { role: 'system', content: system },
        { role: 'user', content: prompt },
      ],
      temperature: refused.includes('temperature') ? undefined : temperature,
      ...(reasons ? { max_completion_tokens: maxTokens + REASONING_TOKENS } : { max_tokens: maxTokens }),
      ...body,
    }
    const { sendRequest } = await import('../system/http.js')
    const response = await sendRequest({ url, method: 'POST', headers, body: JSON.stringify(fields), signal })
    const { choices, error } = (parseJson((await response.text(MAX_REPLY_BYTES)) ?? '') ?? {}) as ChatReply
    if (!response.ok) {
      const said = typeof error?.message === 'string' ? error.message : ''
      const named = REFUSABLE.filter((field) => !refused.includes(field) && `${error?.param} ${said}`.includes(field))
      if (response.status === 400 && named.length > 0) {
        refusals.set(model, [...refused, ...named])
        return ask(request)
      }
      const detail = cut(apiKey ? said.replaceAll(apiKey, '…') : said, 500)
      const message = `The endpoint answered ${response.status} for the model ${model}. ${detail}`.trim()
      throw new ModError('MODEL_FAILED', { message })
    }
    const choice = choices?.[0]
    if (choice?.finish_reason === 'length' || typeof choice?.message?.content !== 'string') {
      throw new ModError('MODEL_FAILED', { message: `The reply of ${model} is empty, or cut at its limit of tokens.` })
    }
    return choice.message.content
  }
}
