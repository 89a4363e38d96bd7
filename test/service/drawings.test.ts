import { beforeAll, expect, test, vi } from 'vitest'
import { codeOf, PATIENTLY, startServer, writeMod } from './support'

const pane = (requestId) => ({
  surface: 'terminal',
  component: 'Pane',
  plugin: 'form',
  requestId,
  props: { title: 'Form' },
})
const textOf = (drawing) => drawing.tree.children[0].children.join('')

let server, client
beforeAll(async () => {
  writeMod(
    'form',
    `
    let said = 'nothing'
    on('command.run', { command: 'say' }, ($, e) => { said = e.args; $.ui.invalidate('ui.render'); return {} })
    on('ui.render', { component: 'Pane' }, ($, e) => {
      const { Box, Text, Button, Input } = $.ui.resolve(e)
      const say = (text) => { said = text; $.ui.invalidate('ui.render') }
      return h(Box, null,
        h(Text, null, e.props.title + ': ' + said),
        h(Button, { key: 'ok', label: 'OK', onPress: () => say('pressed') }),
        h(Input, { key: 'name', onSubmit: say }))
    })`,
  )
  server = await startServer(['--max-drawings', '2'])
  client = await server.connect()
})

test('a drawing shows what an act has caused by the time that the act resolves, and tells of other changes', async () => {
  await using session = await client.openSession({ plugins: ['form'] })
  const onChange = vi.fn()
  const drawing = await session.mount(pane('a'), { onChange })
  expect([textOf(drawing), onChange.mock.calls.length]).toEqual(['Form: nothing', 0])

  expect(await drawing.press({ key: 'ok' })).toEqual({ element: 'ok' })
  expect(textOf(drawing)).toBe('Form: pressed')
  await drawing.input({ key: 'name', text: 'typed', kind: 'submit' })
  await drawing.redraw({ props: { title: 'Other' } })
  expect(textOf(drawing)).toBe('Other: typed')
  expect(await codeOf(drawing.press({ key: 'missing' }))).toBe('ELEMENT_NOT_DRAWN')

  onChange.mockClear()
  await session.runCommand('say', 'later')
  await expect.poll(() => textOf(drawing), PATIENTLY).toBe('Other: later')
  expect(onChange).toHaveBeenCalledWith(drawing)
})

test('drawings count until they are unmounted or their session ends', async () => {
  const session = await client.openSession({ plugins: ['form'] })
  expect(await codeOf(session.mount({ ...pane('a'), component: 'Pain' }))).toBe('EVENT_INVALID')
  const [first, second] = await Promise.all([session.mount(pane('a')), session.mount(pane('b'))])
  expect(await codeOf(session.mount(pane('c')))).toBe('OVERLOADED')

  await first.unmount()
  expect(await codeOf(first.press({ key: 'ok' }))).toBe('DRAWING_UNMOUNTED')
  await session.mount(pane('a'))
  await second.redraw({ props: { title: 'Kept' } })
  await session.close()
  expect([await server.metric('drawings'), await server.metric('held_bytes')]).toEqual([0, 0])
  await second.unmount()
})
