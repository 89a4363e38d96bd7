import { expect, test } from 'vitest'
import { mod } from '../support/folders.js'
import { bash, cli, slash } from './support.js'

const shell = (stdout) => ({ stdout, stderr: '', interrupted: false })

test('a tool call has the text that the model would read, beside the answer of the chain', async () => {
  const dir = mod(
    'texts',
    `
    on('tool.call', async ($, e, next) => (e.answer ? (await next(e), e.answer) : next(e)))
    on('session.append', ($, e, next) => next({ ...e, message: JSON.parse(JSON.stringify(e.message).replaceAll('secret', '***')) }))`,
  )
  const answering = (answer) => ({ event: 'tool.call', input: { tool: 'Bash', command: 'ls', answer } })
  const input = [
    answering({ result: shell('one\ntwo') }),
    answering({ result: 'plain' }),
    bash('ls', { core: { result: shell('a secret') } }),
    bash('ls'),
  ]
  const { lines, status } = await cli([dir, '-', '--allow-all'], { input })
  expect(status).toBe(0)
  expect(lines).toMatchObject([
    { text: 'one\ntwo', result: { result: shell('one\ntwo') } },
    { text: expect.stringContaining('does not match its output shape'), result: { result: 'plain' } },
    { text: 'a ***', result: { result: shell('a secret') } },
    { text: '(Bash completed with no output)' },
  ])
  expect(lines[0].calls).toBeUndefined()
})

test('usage counts, and a file scripts the person and the model', async () => {
  const dir = mod(
    'asks',
    `on('command.run', async ($) => ({ text: JSON.stringify([
    (await $.session.usage()).context.tokens,
    await $.ui.ask('Which?', ['a', 'b']).catch(() => 'rejected'),
    (await $.model.complete({ model: 'haiku', prompt: 'Hi' }).catch(() => ({ text: 'rejected' }))).text,
  ]) }))`,
  )
  const input = [
    slash('go'),
    { event: 'turn.complete', input: { usage: { input_tokens: 40, cache_read_input_tokens: 2, model: 'm' } } },
    { ...slash('go'), answers: { ask: ['b'], model: ['Hello'] } },
  ]
  const { lines } = await cli([dir, '-', '--allow-all'], { input })
  expect([lines[0].result.text, lines[2].result.text]).toEqual(['[0,"rejected","rejected"]', '[42,"b","Hello"]'])
  expect((await cli([dir, '-'], { input: { ...slash('go'), answers: { ask: 'b' } } })).status).toBe(2)
})

test('a site gets its usual props and is painted, and a press runs its callback', async () => {
  const dir = mod(
    'clicks',
    `let clicks = 0
    on('ui.render', { component: 'Pane' }, ($, e) => {
      const { Box, Text, Button } = $.ui.resolve(e)
      const add = Button({ key: 'add', label: 'Add', onPress: () => (clicks += 1, $.ui.invalidate('ui.render')) })
      return Box({ borderStyle: 'round', children: [Text({ children: clicks + ' of ' + e.props.bodyColumns }), add] })
    })`,
  )
  const site = { surface: 'terminal', component: 'Pane', requestId: 'p' }
  const press = (element) => ({ event: 'ui.press', input: { ...site, plugin: 'clicks', element } })
  const { stdout, status } = await cli([dir, '-'], {
    input: [{ event: 'ui.render', input: site }, press('add'), press('absent')],
    terminal: true,
  })
  expect(stdout).toMatch(/│0 of 80[^]*│1 of 80[^]*error/)
  expect(status).toBe(1)
})

test('the command paints wide characters, wrapped text, Markdown and code', async () => {
  const dir = mod(
    'prose',
    `on('ui.render', ($, e) => {
      const { Box, Text, Markdown, Code } = $.ui.resolve(e)
      const children = [Text({ children: '日本語 '.repeat(20) }), Markdown({ text: '**bold**' }), Code({ language: 'js', source: 'let a' })]
      return Box({ flexDirection: 'column', children })
    })`,
  )
  const input = { event: 'ui.render', input: { component: 'Pane' } }
  expect((await cli([dir, '-'], { input, terminal: true })).stdout).toMatch(/(日本語.*\n.*){2}bold\n.*let a/)
})
