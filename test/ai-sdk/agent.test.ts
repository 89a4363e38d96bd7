import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stepCountIs } from 'ai'
import { openMods } from 'mod-run/ai-sdk'
import { describe, expect, onTestFinished, test } from 'vitest'
import { host } from '../conversation/support.js'
import { folder, mod } from '../support/folders.js'
import { DESCRIPTIONS, RUNNERS, scriptedModel, toolsIn } from './support.js'

const SCENARIOS = fileURLToPath(new URL('../../fixtures/scenarios', import.meta.url))
const OWN_CALLS = {
  Bash: ({ command }) => ['sh', { line: command }],
  Read: ({ file_path }) => ['cat', { name: file_path }],
  Write: ({ file_path, content }) => ['save', { name: file_path, body: content }],
  Edit: ({ file_path, old_string, new_string }) => ['swap', { name: file_path, pairs: [[old_string, new_string]] }],
}

describe.each(Object.entries(RUNNERS))('%s', (_, run) => {
  async function chat(plugin, script) {
    const cwd = folder()
    const logs = []
    const options = {
      plugins: [plugin],
      cwd,
      limits: { sharedSliceMs: 10_000 },
      on: { log: ({ text }) => logs.push(text) },
    }
    const mods = await openMods(host, options, { tools: DESCRIPTIONS })
    onTestFinished(() => mods.close())
    const { model, ...scripted } = await scriptedModel(script)
    const messages = []
    async function say(content, more = {}) {
      messages.push({ role: 'user', content })
      const result = await run(
        await mods.turn({
          model,
          system: 'Be brief.',
          tools: toolsIn(cwd),
          messages,
          stopWhen: stepCountIs(9),
          ...more,
        }),
      )
      messages.push(...result.response.messages)
      return result
    }
    return { ...scripted, mods, cwd, logs, say }
  }

  test.each(readdirSync(SCENARIOS))('the scenario %s', async (name) => {
    const read = (file) => JSON.parse(readFileSync(join(SCENARIOS, name, file), 'utf8').replaceAll('{{cwd}}', '.'))
    const script = read('script.json').map(
      (blocks) => blocks[0].text ?? blocks.map(({ name, input }) => OWN_CALLS[name](input)),
    )
    const { prompt, modelSees, modelNeverSees, files } = read('expected.json')
    const { say, requests, lastSent, cwd } = await chat(join(SCENARIOS, name, 'plugin'), script)
    expect((await say(prompt)).text).toBe('Done.')
    for (const text of modelSees) expect(lastSent()).toContain(text)
    for (const text of modelNeverSees) expect(JSON.stringify(requests)).not.toContain(text)
    for (const [file, content] of Object.entries(files)) {
      expect(existsSync(join(cwd, file)) ? readFileSync(join(cwd, file), 'utf8') : null).toBe(content)
    }
  })

  test('over several turns, the model reads only what the mods left of prompts and commands', async () => {
    const dir = mod(
      'chat',
      `
      on('session.start', async ($, e, next) => {
        await $.command.register({ name: 'used', description: 'Tokens' })
        await $.tool.register({ name: 'echo', description: 'Echoes' })
        return next(e)
      })
      on('command.run', { command: 'used' }, async ($) => ({ text: String((await $.session.usage()).context.tokens) }))
      on('tool.call', { tool: 'mcp__chat__echo' }, ($, e) => ({ result: 'echo of ' + e.word }))
      on('prompt.section', { name: 'system' }, ($, e) => ({ text: e.text + ' Be kind.' }))
      on('prompt.submit', ($, e, next) => (e.text === 'forbidden' ? { drop: 'Dropped.' } : next({ ...e, text: e.text.replace('secret', '***') })))`,
    )
    const { say, requests, lastSent } = await chat(dir, [[['mcp__chat__echo', { word: 'hi' }]]])
    await say('my secret')
    expect((await say('forbidden')).text).toBe('Dropped.')
    expect((await say('/used')).text).toBe('1000')
    await say('more')
    expect(requests).toHaveLength(3)
    for (const text of ['my ***', 'echo of hi', 'Be brief. Be kind.']) expect(lastSent()).toContain(text)
    expect(JSON.stringify(requests)).not.toMatch(/secret|forbidden|Dropped/)
  })

  test('a mod changes the stream and keeps the turn going, and hears how each turn ends', async () => {
    const dir = mod(
      'turns',
      `
      on('turn.step', async function* ($, e, next) {
        const stream = next(e)
        for await (const chunk of stream) yield chunk.kind === 'text' ? { ...chunk, text: chunk.text.toUpperCase() } : chunk
        return await stream.result
      })
      on('classic.Stop', ($, e, next) => (e.last_assistant_message === 'FIRST.' ? { block: 'Go on.' } : next(e)))
      on('turn.complete', ($, e, next) => ($.ui.log(e.reason + ' ' + e.usage?.output_tokens), next(e)))`,
    )
    const { say, requests, logs } = await chat(dir, [500, 'first.', 'second.', [['cat', { name: 'absent' }]], 400])
    const { text, totalUsage } = await say('go')
    expect([text, totalUsage.outputTokens]).toEqual(['FIRST.SECOND.', 40])
    expect(requests[2].messages.at(-1).content).toBe('Stop hook feedback:\nGo on.')
    await say('one step', { stopWhen: stepCountIs(1) })
    await expect(say('fail')).rejects.toMatchObject({ statusCode: 400 })
    await expect.poll(() => logs).toEqual(['answer 40', 'answer 20', 'error undefined'])
  })
})
