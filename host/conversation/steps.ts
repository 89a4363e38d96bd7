import { defined } from '../../runtime/base/data.js'
import { LinkedController } from '../base/waiting.js'
import type { ConversationState } from './state.js'
import { sumOf } from './meter.js'
import { type Chunk, StepChunks } from './step-chunks.js'
import { partId } from './tool-calls.js'
import type { Turn, Turns } from './turns.js'
import type { RequestUsage, StepAnswer, StepOptions, StepPart, StepRequest } from './types.js'

type Parts = AsyncIterable<StepPart> | Iterable<StepPart>
/** Sends one request to the model. */
export type SendRequest = (request: StepRequest, context: { signal: AbortSignal }) => Parts | Promise<Parts>

export interface StepSetup extends StepOptions {
  /** Set where the request was made before the conversation heard of it, and can take no context. */
  isPast?: boolean
  show(part: StepPart): Promise<void>
}

/** One request to the model: `turn.step` around it, and a row for each block of its answer. */
export async function runStep(
  state: ConversationState,
  turns: Turns,
  send: SendRequest,
  setup: StepSetup,
): Promise<Omit<StepAnswer, 'remarks'>> {
  const { agentId, effort } = setup
  const turn = await turns.current(agentId)
  await turns.endCalls(turn)
  const halt = await turns.endBatch(turn)
  if (halt && !setup.isPast) return { text: '', toolCalls: [], halt }
  turn.model = setup.model ?? turn.model
  if (agentId === undefined) state.meter.model = turn.model
  const chunks = new StepChunks(state.tools)
  const answer = new AnswerRows(state, turn, chunks)
  const controller = new LinkedController(setup.signal, turn.controller.signal)
  const messageCount = state.transcript.length
  const input = defined({ turnId: turn.id, index: turn.steps++, model: turn.model, effort, messageCount, agentId })
  let context: string[] | undefined
  const stream = state.session.stream('turn.step', input, {
    signal: controller.signal,
    async *core({ turnId, index, model, effort }, { signal }) {
      context ??= setup.isPast ? [] : await state.takeContext(agentId)
      const parts = counted(await send(defined({ model, effort, context }), { signal }), (usage) => {
        turn.usage = sumOf(turn.usage, usage)
        if (agentId === undefined) state.meter.countMain(usage)
        else state.meter.countCost(usage)
      })
      return { turnId, index, ...(yield* chunks.encode(parts, model)) }
    },
  })
  try {
    for await (const chunk of stream) await answer.take(chunk, setup.show)
    await answer.take(undefined, setup.show)
  } finally {
    controller.release()
  }
  turn.answer = answer.texts.join('')
  return { text: turn.answer, toolCalls: answer.toolCalls }
}

/** Usage counts as the model reports it, whatever mods make of the chunk. */
async function* counted(parts: Parts, count: (usage: RequestUsage) => void): AsyncGenerator<StepPart> {
  for await (const part of parts) {
    if (part.kind === 'stop' && part.usage) count(part.usage)
    yield part
  }
}

/** Stores each block of an answer as it ends. */
class AnswerRows {
  readonly texts: string[] = []
  readonly toolCalls: StepAnswer['toolCalls'] = []
  readonly #state: ConversationState
  readonly #turn: Turn
  readonly #chunks: StepChunks
  #block: { index: number; text: string } | undefined

  constructor(state: ConversationState, turn: Turn, chunks: StepChunks) {
    this.#state = state
    this.#turn = turn
    this.#chunks = chunks
  }

  async take(chunk: Chunk | undefined, show: StepSetup['show']): Promise<void> {
    const goesOn = chunk?.kind === 'engine' || (chunk?.kind === 'text' && chunk.index === this.#block?.index)
    if (!goesOn) await this.#endText()
    if (chunk?.kind === 'text') (this.#block ??= { index: chunk.index, text: '' }).text += chunk.text
    for (const part of this.#chunks.decode(chunk)) {
      if (part.kind === 'tool') {
        const { id, tool, input } = part
        for (const [index, call] of this.#chunks.callsOf(part).entries()) {
          await this.#state.appendToolUse(partId(id, index), call, this.#turn)
        }
        this.#turn.announced.add(id)
        this.toolCalls.push({ id, tool, input })
      }
      await show(part)
    }
  }

  async #endText(): Promise<void> {
    const block = this.#block
    this.#block = undefined
    if (!block?.text) return
    const { id, model, agentId } = this.#turn
    const place = { door: 'response', origin: { kind: 'model', model }, agentId }
    const delta = await this.#state.appendText({ type: 'assistant', role: 'assistant' }, block.text, place)
    this.texts.push(delta)
    if (agentId !== undefined) return
    await this.#state.tell('MessageDisplay', {
      turn_id: id,
      message_id: crypto.randomUUID(),
      index: 0,
      final: true,
      delta,
    })
  }
}
