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

interface Completion {
  choices?: { finish_reason?: string; message?: { content?: unknown } }[]
}

/** A `model` for prompt hooks that asks any endpoint with OpenAI's chat completions API. */
export function openAiModel({ baseUrl, model: fallback, apiKey, body }: OpenAiModelOptions): HookModel {
  return async ({ system, prompt, model = fallback, temperature, maxTokens, signal }) => {
    const messages = [
      { role: 'system', content: system },
      { role: 'user', content: prompt },
    ]
    const response = await fetch(`${baseUrl.replace(/\/$/, '')}/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify({ model, messages, temperature, max_tokens: maxTokens, ...body }),
      redirect: 'error',
      signal,
    })
    if (!response.ok) {
      await response.body?.cancel()
      throw new ModError('MODEL_FAILED', {
        message: `The endpoint answered ${response.status} for the model ${model}.`,
      })
    }
    const choice = ((await response.json()) as Completion).choices?.[0]
    if (choice?.finish_reason === 'length' || typeof choice?.message?.content !== 'string') {
      throw new ModError('MODEL_FAILED', { message: `The reply of ${model} is empty, or cut at ${maxTokens} tokens.` })
    }
    return choice.message.content
  }
}
