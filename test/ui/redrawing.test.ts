import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { HANGS_WORKER, letWorkersHang } from '../engine/hanging-worker.js'
import { write } from '../plugins/support.js'
import { ENTRY, mod, open, PANE, pane, PATIENTLY, source, textOf } from './support.js'

letWorkersHang()

const shows = (drawing, text) => vi.waitFor(() => expect(textOf(drawing.tree)).toBe(text), PATIENTLY)
const read = (name) => `(await $.state.get({ plugin: '${name}', key: 'n' })).value ?? 0`
const setter = (name) => `on('command.run', { command: 'set' }, async ($, e) => {
  await $.state.set({ plugin: '${name}', key: 'n' }, e.args)
  return { text: '' }
})`

describe('a drawing', () => {
  test('is asked again for new props or a new width, but not for a new height', async () => {
    const { session } = await open([mod('one', `let draws = 0; ${pane('return <Text>{++draws}</Text>')}`)])
    const drawing = await session.mount({ ...PANE, viewport: { columns: 80, rows: 20 } })
    const after = async (change) => (await drawing.redraw(change), textOf(drawing.tree))
    expect(await after({ props: { title: 'T' }, viewport: { columns: 80, rows: 40 } })).toBe('1')
    expect(await after({ viewport: { columns: 90, rows: 40 } })).toBe('2')
    expect(await after({ props: { title: 'U' } })).toBe('3')
    expect(await after()).toBe('4')
  })

  test('is redrawn once for a burst of invalidations, and not by a plugin that cannot draw it', async () => {
    const burst = (name) => `on('command.run', { command: '${name}' }, ($) => {
      for (let i = 0; i < 50; i++) $.ui.invalidate('ui.render')
      return { text: '' }
    })`
    const drawer = mod(
      'drawer',
      `let draws = 0; ${burst('drawer')}; ${pane('return <Box>{++draws}<Button label="" key="wait" onPress={() => {}} /></Box>')}`,
    )
    const other = mod('other', `${burst('other')}; on('ui.render', { component: 'Spinner' }, ($, e, next) => next(e))`)
    const { session, failures } = await open([drawer, other])
    const onChange = vi.fn()
    const drawing = await session.mount(PANE, { onChange })
    await session.runCommand('other')
    await drawing.press({ key: 'wait' })
    expect(onChange).not.toHaveBeenCalled()
    await session.runCommand('drawer')
    await shows(drawing, '2')
    await drawing.press({ key: 'wait' })
    expect(onChange.mock.calls).toEqual([[drawing]])
    expect(failures).toEqual([])
  })

  test('follows the state that a site drawn into it read from another plugin', async () => {
    const card = mod(
      'card',
      `${setter('card')}
      on('ui.render', { plugin: 'card', component: 'face' }, async ($, e) => $.ui.resolve(e).Text({ children: ${read('card')} }))`,
    )
    const { session } = await open([
      mod('board', pane(`return <Box>{await $.ui.render({ plugin: 'card', component: 'face', props: {} })}</Box>`)),
      card,
    ])
    const drawing = await session.mount(PANE)
    await session.runCommand('set', '7')
    await shows(drawing, '7')
    await session.reset()
    expect(textOf(drawing.tree)).toBe('0')
  })

  test('ends on the last value written, however writes and slow draws interleave', async () => {
    const body = `await $.state.get({ plugin: 'one', key: 'other' }); await $.ui.panes(); const n = ${read('one')}; await $.ui.panes()
      return <Text>{n}</Text>`
    const handlers = { 'ui.panes': () => new Promise((resolve) => setTimeout(resolve, 2, [])) }
    const { session } = await open([mod('one', `${setter('one')}; ${pane(body)}`)], { handlers })
    const drawing = await session.mount(PANE)
    let last = 0
    await fc.assert(
      fc.asyncProperty(fc.array(fc.constantFrom('write', 'redraw', 'pause'), { maxLength: 8 }), async (steps) => {
        const running = []
        for (const step of [...steps, 'write']) {
          if (step === 'write') await session.runCommand('set', String(++last))
          else if (step === 'redraw') running.push(drawing.redraw())
          else await new Promise((resolve) => setTimeout(resolve, 1))
        }
        await Promise.all(running)
        await shows(drawing, String(last))
      }),
      { seed: 4, numRuns: 20, endOnFailure: true },
    )
  })

  test('that waits for ever is given up after limits.rootMs', async () => {
    const options = { limits: { rootMs: 1500 }, handlers: { 'ui.panes': () => new Promise(() => {}) } }
    const { session } = await open([mod('one', pane('await $.ui.panes()'))], options)
    await expect(session.mount(PANE)).rejects.toMatchObject({ code: 'CALL_TIMEOUT' })
  })
})

describe('a blit', () => {
  const cells = (character) => Buffer.from(new Uint32Array([character.codePointAt(0), 0, 0]).buffer).toString('base64')
  const blitter = (name) =>
    `on('command.run', { command: '${name}' }, async ($, e) => ({ text: JSON.stringify(await $.ui.blit(JSON.parse(e.args))) }))`

  async function mounted() {
    const body = `return <Box>{++draws}<Raster key="map" columns={1} rows={1} cells="${cells('a')}" /></Box>`
    const { session } = await open([
      mod('owner', `let draws = 0; ${blitter('owner')}; ${pane(body)}`),
      mod('other', blitter('other')),
    ])
    const blit = async (plugin, frame) =>
      JSON.parse(
        (
          await session.runCommand(
            plugin,
            JSON.stringify({ requestId: 'main', key: 'map', cells: cells('b'), ...frame }),
          )
        ).text,
      )
    return { blit, drawing: await session.mount(PANE) }
  }

  test('replaces the cells of a Raster without a redraw', async () => {
    const { blit, drawing } = await mounted()
    expect(await blit('owner', {})).toEqual({})
    await vi.waitFor(
      () => expect(drawing.tree.children).toMatchObject(['1', { props: { cells: cells('b') } }]),
      PATIENTLY,
    )
  })

  test("is denied for another plugin's Raster, another size, an escape, and a site that is not mounted", async () => {
    const { blit } = await mounted()
    expect((await blit('other', {})).deny).toContain('no Raster "map" of other')
    expect((await blit('owner', { columns: 2 })).deny).toContain('size')
    expect((await blit('owner', { cells: cells('\u001b') })).deny).toContain('U+1B')
    expect((await blit('owner', { requestId: 'gone' })).deny).toContain('mounted')
  })
})

describe('a drawing comes back', () => {
  test('after a reload, from the new code and after its session.start', async () => {
    const version = (word) => `let word; on('session.start', ($, e, next) => { word = '${word}'; return next(e) })
      ${pane('return <Button key="go" label={word} onPress={() => $.ui.log(word)} />')}`
    const root = mod('one', version('old'))
    const { session, logs } = await open([root])
    const drawing = await session.mount(PANE)
    write(root, { [ENTRY]: source(version('new')) })
    await session.reload('one')
    expect(textOf(drawing.tree)).toBe('new')
    await drawing.press({ key: 'go' })
    expect(logs).toEqual(['new'])
  })

  test('without the constructors of a ui.resolve hook that a reload removed', async () => {
    const theme = mod(
      'theme',
      `on('ui.resolve', async ($, e, next) => { const table = await next(e); return { ...table, Text: () => table.Text({ children: 'themed' }) } })`,
    )
    const { session } = await open([theme, mod('one', pane('return <Text>plain</Text>'))])
    const drawing = await session.mount(PANE)
    expect(textOf(drawing.tree)).toBe('themed')
    write(theme, { [ENTRY]: source('') })
    await session.reload('theme')
    expect(textOf(drawing.tree)).toBe('plain')
  })

  test.each([
    [
      'realm',
      'globalThis.hoard = []; for (;;) try { hoard.push(new Uint8Array(2 ** 16)) } catch { break }',
      { memoryBytes: 16 * 2 ** 20 },
    ],
    ['worker', HANGS_WORKER, { hookMs: 1000, sliceMs: 1000 }],
  ])("after a lost %s, with its state, its latest props and its Clients' sizes", async (lost, wreck, limits) => {
    const root = mod(
      'one',
      `${setter('one')}; ${pane(`return <Box>{e.props.title}{${read('one')}}<Client key="c" module="./size.tsx" />
      <Button key="wreck" label="" onPress={() => { ${wreck} }} /><Button key="go" label="" onPress={() => $.ui.log('alive')} /></Box>`)}`,
      { 'hooks/size.tsx': 'export default (props, { elements: { Text }, columns }) => <Text>{columns}</Text>' },
    )
    const { session, logs, recoveries } = await open([root], { limits })
    const drawing = await session.mount(PANE)
    await session.runCommand('set', '7')
    await drawing.redraw({ props: { title: 'U' } })
    await drawing.resize({ columns: 33, rows: 2 })
    await expect(drawing.press({ key: 'wreck' })).rejects.toMatchObject({ code: `${lost.toUpperCase()}_LOST` })
    await drawing.press({ key: 'go' })
    expect(logs).toEqual(['alive'])
    expect(recoveries).toMatchObject([{ reloaded: ['one'] }])
    expect([textOf(drawing.tree), textOf(drawing.clients[0].tree)]).toEqual(['U7', '33'])
  })
})
