import { beforeAll, expect, test } from 'vitest'
import { codeOf, startServer, writeMod } from './support'

const pane = (requestId) => ({
  surface: 'terminal',
  component: 'Pane',
  plugin: 'form',
  requestId,
  props: { title: 'Form' },
})

let server, client
beforeAll(async () => {
  writeMod('form', `on('ui.render', { component: 'Pane' }, ($, e) => h($.ui.resolve(e).Text, null, e.props.title))`)
  server = await startServer(['--max-drawings', '2'])
  client = await server.connect()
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
