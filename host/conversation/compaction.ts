import { defined } from '../../runtime/base/data.js'
import { messageOf } from '../../runtime/base/errors.js'
import type { EventResult } from '../../runtime/contract/types.js'
import { contextOf, type ConversationState } from './state.js'
import type { Compaction, CompactOptions, Summarise } from './types.js'

/** `session.compact` around the agent's summary, and the rows that it leaves. */
export async function compact(
  state: ConversationState,
  summarise: Summarise,
  options: CompactOptions,
): Promise<Compaction> {
  const { trigger = 'manual', instructions, signal } = options
  const { session, transcript, meter, outbox } = state
  let started: string[] = []
  const answer = await session
    .dispatch('session.compact', defined({ trigger, instructions, messages: transcript.list() }), {
      signal,
      async core({ instructions, messages = [] }, { signal }) {
        const hooks = await state.fire('PreCompact', { trigger, custom_instructions: instructions ?? null }, { signal })
        if (hooks.isBlocked) return { skip: hooks.reason ?? 'A PreCompact hook blocked the compaction.' }
        const given = await summarise({ instructions, messages }, { signal })
        const { text, usage } = typeof given === 'string' ? { text: given, usage: undefined } : given
        meter.countCost(usage)
        started = contextOf(await state.tell('SessionStart', { source: 'compact' }))
        await state.tell('PostCompact', { trigger, compact_summary: text })
        return { messages: [{ role: 'user', text, toolUses: [] }] }
      },
    })
    .catch((error: unknown): EventResult<'session.compact'> => ({ skip: messageOf(error) }))
  if (answer.skip !== undefined) return { action: 'skipped', reason: answer.skip, remarks: outbox.takeRemarks() }
  meter.forgetContext()
  const messages: { role: 'user' | 'assistant'; text: string }[] = []
  for (const { role, text } of answer.messages) {
    if (!text) continue
    const place = { door: 'compaction', origin: { kind: 'engine' } }
    messages.push({ role, text: await state.appendText({ type: role, role }, text, place) })
  }
  return { action: 'replace', messages, context: await state.appendContext(started), remarks: outbox.takeRemarks() }
}
