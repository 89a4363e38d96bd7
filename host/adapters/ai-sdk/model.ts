import { APICallError } from 'ai'
import type { StepAnswer } from '../../conversation/index.js'
import { REPLY_TOOL, textParts } from './history.js'
import type { CallPart, OutsideCalls } from './outside-calls.js'
import {
  type Finish,
  finishOf,
  fold,
  type Generated,
  type Model,
  type Params,
  type SdkPart,
  type Streamed,
  toSdkParts,
  toStepParts,
  unfold,
} from './parts.js'
import type { Run } from './run.js'

type Send = (model: Model, params: Params) => Promise<AsyncIterable<SdkPart> | Iterable<SdkPart>>

/** A model whose every request passes the mods. */
export function wrapModel(own: Model, run: Run): Model {
  return {
    specificationVersion: 'v3',
    provider: own.provider,
    modelId: own.modelId,
    supportedUrls: own.supportedUrls,

    async doGenerate(params) {
      let generated: Generated | undefined
      const parts: SdkPart[] = []
      const send: Send = async (model, sent) => unfold((generated = await model.doGenerate(sent)))
      for await (const part of answer(own, params, run, send)) parts.push(part)
      const { finishReason, usage } = parts.find((part) => part.type === 'finish')!
      return { warnings: [], ...generated, content: fold(parts), finishReason, usage }
    },

    async doStream(params) {
      let streamed: Streamed | undefined
      const parts = answer(own, params, run, async (model, sent) => (streamed = await model.doStream(sent)).stream)
      // The SDK retries a request only if this call rejects.
      const first = await parts.next()
      const stream = new ReadableStream<SdkPart>({
        start: (controller) => (first.done ? controller.close() : controller.enqueue(first.value)),
        async pull(controller) {
          const { done, value } = await parts.next()
          if (done) controller.close()
          else controller.enqueue(value)
        },
        cancel: async () => void (await parts.return(undefined)),
      })
      return { ...streamed, stream }
    },
  }
}

/** Holds back the calls that will leave the SDK until the answer is over and they have had their first step. */
async function* withCallsCleared(
  parts: AsyncIterable<SdkPart>,
  outside: OutsideCalls,
  signal: AbortSignal | undefined,
): AsyncGenerator<SdkPart> {
  const inputs = new Map<string, SdkPart[]>()
  const calls: CallPart[] = []
  for await (const part of parts) {
    const isHeld =
      (part.type === 'tool-input-start' || part.type === 'tool-call') &&
      !part.providerExecuted &&
      outside.takes(part.toolName)
    if (isHeld && part.type === 'tool-call') calls.push(part)
    else if (isHeld && part.type === 'tool-input-start') inputs.set(part.id, [part])
    else if ((part.type === 'tool-input-delta' || part.type === 'tool-input-end') && inputs.has(part.id))
      inputs.get(part.id)!.push(part)
    else yield part
  }
  for (const call of calls) {
    const cleared = await outside.clear(call, signal)
    if (cleared === call) yield* inputs.get(call.toolCallId) ?? []
    yield cleared
  }
}

/** One step of the SDK. It takes further requests for as long as a Stop hook keeps the turn going. */
async function* answer(own: Model, params: Params, run: Run, send: Send): AsyncGenerator<SdkPart, void> {
  const { chat, reply } = run
  const { conversation, history, outside } = chat
  if (reply !== undefined) {
    yield* unfold({ ...finishOf([], false), content: textParts([reply]), warnings: [] })
    return
  }
  await run.judgeMessages(params)
  const tools = params.tools?.filter(({ name }) => name !== REPLY_TOOL)
  const finishes: Finish[] = []
  const added: Params['prompt'] = []
  let feedback: string | undefined
  let step: StepAnswer
  let [shown, stored] = ['', '']
  do {
    let failure: unknown
    let hasFailed = false
    const stream = conversation.step(
      async function* ({ model, context }, { signal }) {
        history.noteLatest(params.prompt, context)
        const sent = { ...params, tools, prompt: [...history.apply(params.prompt), ...added], abortSignal: signal }
        try {
          yield* toStepParts(watched(await send(model === own.modelId ? own : (chat.modelNamed(model) ?? own), sent)))
        } catch (error) {
          throw (failure = error)
        }
      },
      { model: own.modelId, signal: params.abortSignal },
    )
    async function* watched(parts: Awaited<ReturnType<Send>>): AsyncGenerator<SdkPart> {
      for await (const part of parts) {
        if (part.type === 'finish') finishes.push(part)
        if (part.type === 'tool-call' && part.providerExecuted) chat.onProviderCall(part.toolName)
        if (part.type === 'error') [hasFailed, failure] = [true, part.error]
        yield part
      }
    }
    try {
      for await (const part of withCallsCleared(toSdkParts(stream), outside, params.abortSignal)) {
        if (part.type === 'text-delta') shown += part.delta
        if (part.type !== 'stream-start' || added.length === 0) yield part
      }
      step = await stream.result
    } catch (error) {
      // The SDK tells an abort and a failure worth retrying by the very error.
      params.abortSignal?.throwIfAborted()
      if (!(APICallError.isInstance(failure) && failure.isRetryable))
        await run.end({ reason: 'error', error: failure ?? error })
      throw failure ?? error
    }
    stored += step.text
    if (step.toolCalls[0] && feedback !== undefined) history.noteContext(step.toolCalls[0].id, [feedback])
    // After calls that the SDK could not parse, it goes on by itself.
    const goesOn = step.toolCalls.length > 0 || (!step.halt && finishes.at(-1)?.finishReason.unified === 'tool-calls')
    feedback = goesOn ? undefined : (await run.end(hasFailed ? { reason: 'error', error: failure } : {}))?.continueWith
    if (feedback !== undefined) {
      added.push(
        { role: 'assistant', content: textParts([step.text || '…']) },
        { role: 'user', content: textParts([feedback]) },
      )
    }
  } while (feedback !== undefined)
  history.noteAnswer(shown, stored)
  yield finishOf(finishes, step.toolCalls.length > 0)
}
