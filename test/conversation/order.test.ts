import { readFileSync } from 'node:fs'
import { openConversation } from 'mod-run/conversation'
import { expect, test } from 'vitest'
import { host } from './support.js'

/** What fixtures/order-log logged in Claude Code 2.1.358, headless, for each prompt and scripted model. */
const RECORDED = JSON.parse(readFileSync(new URL('claude-orders.json', import.meta.url), 'utf8'))

const partOf = (step) => (block, index) =>
  block.type === 'text'
    ? { kind: 'text', text: block.text }
    : { kind: 'tool', id: `toolu_${step}_${index}`, tool: block.name, input: block.input }

test.each(Object.entries(RECORDED))(
  '%s: the events come in the order of Claude Code',
  async (_, { prompt, script, order }) => {
    const logs = []
    const options = {
      plugins: ['fixtures/order-log'],
      limits: { sharedSliceMs: 10_000 },
      on: { log: ({ text }) => logs.push(text) },
    }
    await using conversation = await openConversation(host, options)
    let goesOn = (await conversation.prompt(prompt)).action === 'send'
    for (let step = 0; goesOn; step++) {
      const stream = conversation.step(() => [...script[step].map(partOf(step)), { kind: 'stop' }])
      for await (const part of stream) {
        if (part.kind === 'tool')
          await conversation.callTool(part, ({ command }) => ({ text: '', exitCode: command === 'exit 3' ? 3 : 0 }))
      }
      goesOn = (await stream.result).toolCalls.length > 0 || (await conversation.endTurn()).continueWith !== undefined
    }
    await expect.poll(() => logs).toEqual(order)
  },
)

test("a subagent's events come inside its tool call, in the order of Claude Code", async () => {
  const logs = []
  const on = { log: ({ text }) => logs.push(text) }
  await using conversation = await openConversation(host, {
    plugins: ['fixtures/order-log'],
    limits: { sharedSliceMs: 10_000 },
    on,
  })
  await conversation.callTool({ tool: 'Agent', input: { prompt: 'look' } }, async ({ prompt }) => {
    const { agentId } = await conversation.startAgent({ prompt })
    return { text: (await conversation.endTurn({ agentId, answer: 'Done.' })).answer }
  })
  // As recorded, but for a step in which that subagent called a tool that it did not have.
  await expect
    .poll(() => logs.slice(logs.indexOf('tool.run Agent')))
    .toEqual([
      'tool.run Agent',
      'agent.spawn',
      'turn.start (subagent)',
      'classic.SubagentStart',
      'session.append prompt (subagent)',
      'turn.step 0 (subagent)',
      'session.append response (subagent)',
      'classic.SubagentStop',
      'turn.complete answer (subagent)',
      'agent.report (subagent)',
      'classic.PostToolUse Agent',
      'session.append tool-result',
      'classic.PostToolBatch',
    ])
})
