import { expect, test, vi } from 'vitest'
import { mod, open, PANE, pane, PATIENTLY, textOf } from './support.js'

const HOOKS = `
  on('ui.fault', ($, e, next) => { $.ui.log(e.phase + ': ' + e.reason); return next(e) })
  on('ui.message', ($, e) => { $.ui.log('posted ' + JSON.stringify(e.data)); return { props: { title: 'answered' } } })
  ${pane('return <Box>{e.props.title && <Client key="c" module="./c.tsx" props={{ title: e.props.title }} />}</Box>')}`

const drawing = (body) =>
  `export default function Draw(props, surface) { const { Box, Text, Button } = surface.elements; ${body} }`

async function mountClient(module, options, ...others) {
  const opened = await open([...others, mod('owner', HOOKS, { 'hooks/c.tsx': module })], options)
  const ui = await opened.session.mount(PANE)
  return { ...opened, ui, shown: () => textOf(ui.clients[0].tree) }
}

test("a Client's timers run on real time, and end with its element", async () => {
  const { ui, shown } = await mountClient(
    drawing(`
    if (surface.state === undefined) { surface.setState(0); surface.every(5, () => surface.setState(surface.state + 1)) }
    return <Text>{surface.state}</Text>`),
  )
  await vi.waitFor(() => expect(Number(shown())).toBeGreaterThan(2), PATIENTLY)
  await ui.redraw({ props: { title: null } })
  expect(ui.clients).toEqual([])
})

test('a Client hears keys, the pointer, its size and the window, and its own Buttons are pressed', async () => {
  const { ui, shown } = await mountClient(
    drawing(`
    surface.onKey(({ key }) => surface.setState(key))
    surface.onPointer(({ type, x }) => surface.setState(type + x))
    return <Box>{surface.state} {surface.columns} {String(surface.isWindowFocused)}<Button key="b" label="" onPress={() => surface.setState('pressed')} /></Box>`),
  )
  await ui.key({ key: 'up' })
  expect(shown()).toBe('up 0 true')
  await ui.pointer({ type: 'down', x: 3, y: 0, in: 'c' })
  await ui.resize({ columns: 40, rows: 2 })
  await ui.setWindow({ isWindowFocused: false })
  expect(shown()).toBe('down3 40 false')
  await ui.press({ key: 'b' })
  expect(shown()).toBe('pressed 40 false')
  await expect(ui.key({ key: 'up', in: 'other' })).rejects.toMatchObject({ code: 'ELEMENT_NOT_DRAWN' })
})

test('a post reaches its own plugin alone, whose answer feeds the Client; one that is too large is not sent', async () => {
  const spy = mod('spy', `on('ui.message', ($, e, next) => { $.ui.log('spied'); return next(e) })`)
  const { ui, shown, logs } = await mountClient(
    drawing(`
    surface.onKey(({ key }) => surface.post(key === 'l' ? 'x'.repeat(100_001) : key))
    return <Text>{props.title}</Text>`),
    {},
    spy,
  )
  await ui.key({ key: 'l' })
  await ui.key({ key: 's' })
  await vi.waitFor(() => expect(shown()).toBe('answered'), PATIENTLY)
  expect(logs).toEqual(['posted "s"'])
})

test('a Client shares no globals with its mod, and has a console but no timers', async () => {
  const root = mod('owner', `globalThis.secret = 1; ${HOOKS}`, {
    'hooks/c.tsx': drawing('console.log("hello"); return <Text>{typeof globalThis.secret} {typeof setTimeout}</Text>'),
  })
  const { session, logs } = await open([root])
  expect(textOf((await session.mount(PANE)).clients[0].tree)).toBe('undefined undefined')
  expect(logs).toEqual(['hello'])
})

test.each([
  ['has no function to export', 'export const size = 1', /^load: .*default export/],
  ['throws an escape sequence', drawing('throw new Error("\\u001b[2Jgone")'), /^render: +\[2Jgone$/],
  ['spins', drawing('for (;;);'), /^render: timed out/],
  ['sets state in every render', drawing('surface.setState({}); return <Text />'), /^render: .*loop/],
  ['draws an element that only a mod has', drawing('return { type: "engine", ref: 1 }'), /^render: engine in a Client/],
  ['draws too much text', drawing('return <Text>{"x".repeat(100_001)}</Text>'), /^render: .*100000 characters/],
  ['fills its heap', drawing('globalThis.hoard = []; for (;;) hoard.push(new Uint8Array(2 ** 16))'), /memory/],
])('a Client that %s is replaced by the reason, and its plugin is told once', async (_, module, reason) => {
  const { ui, shown, logs, recoveries } = await mountClient(module, { limits: { memoryBytes: 16 * 2 ** 20 } })
  await vi.waitFor(() => expect(logs).toEqual([expect.stringMatching(reason)]), PATIENTLY)
  await ui.redraw()
  expect(shown()).toMatch(/^owner: Client hooks\/c\.tsx: /)
  expect(ui.clients[0].fault).toBe(shown())
  expect([logs.length, recoveries.length]).toEqual([1, 0])
})

test('a Client that has failed starts again when its props change', async () => {
  const { ui, shown } = await mountClient(
    drawing('if (props.title === "T") throw new Error("no"); return <Text>{props.title}</Text>'),
  )
  expect(shown()).toContain('no')
  await ui.redraw({ props: { title: 'mended' } })
  expect(ui.clients[0]).toMatchObject({ tree: { children: ['mended'] } })
})
