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
