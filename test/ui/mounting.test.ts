import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { describe, expect, test, vi } from 'vitest'
import { mod, open, PANE, pane, PATIENTLY, textOf } from './support.js'

const inProject = (path) => new URL(`../../${path}`, import.meta.url)
const failsWith = (code, text = '') => ({ code, message: expect.stringContaining(text) })

test('the example of the manual prints what its comments say', async () => {
  const [, code] = /```js\n(.*?)```/s.exec(readFileSync(inProject('docs/drawing.md'), 'utf8'))
  const script = code.replace("'mod-run'", JSON.stringify(inProject('dist/index.js').href))
  const cwd = fileURLToPath(inProject(''))
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { cwd })
  expect(stdout.trim().split('\n')).toEqual([...code.matchAll(/\/\/ (.*)/g)].map(([, line]) => line))
})

describe('a site', () => {
  test.each([
    ['no mod', () => [], {}],
    ['no hook on it', () => [mod('idle', '')], {}],
    ['a profile that does not draw', () => [], { profile: 'qwen' }],
  ])("with %s is the host's own drawing", async (_, plugins, options) => {
    const drawing = await (await open(plugins(), options)).session.mount(PANE)
    await drawing.redraw({ props: { title: 'New' } })
    expect(drawing.tree.type).toBe('engine')
    expect(drawing.engineProps[drawing.tree.ref]).toEqual({ title: 'New' })
    await expect(drawing.press({ key: 'go' })).rejects.toMatchObject(failsWith('ELEMENT_NOT_DRAWN'))
  })

  test('tells the host the props that each engine node stands for', async () => {
    const outer = mod('outer', pane(`return <Box>{await next({ ...e, props: { title: 'a' } })}</Box>`))
    const inner = mod(
      'inner',
      pane(`return <Box>{await next({ ...e, props: { title: 'b' } })}{{ type: 'engine', ref: 0 }}</Box>`),
    )
    const { tree, engineProps } = await (await open([outer, inner])).session.mount(PANE)
    expect(tree.children[0].children.map(({ ref }) => engineProps[ref].title)).toEqual(['b', 'a'])
  })

  test('is mounted once at a time, and is out of reach after unmount', async () => {
    const { session } = await open([mod('one', pane('return <Button label="go" onPress={() => {}} />'))])
    const drawing = await session.mount(PANE)
    await expect(session.mount(PANE)).rejects.toMatchObject(failsWith('ALREADY_MOUNTED', '"main"'))
    await drawing.unmount()
    await drawing.unmount()
    await expect(drawing.press({ key: 'go' })).rejects.toMatchObject(failsWith('DRAWING_UNMOUNTED'))
    const again = await session.mount(PANE)
    await session.close()
    await expect(again.press({ key: 'go' })).rejects.toMatchObject(failsWith('SESSION_CLOSED'))
  })

  test('that does not fit is refused by name, as is a bad argument, and nothing is lost', async () => {
    const { session } = await open([mod('one', pane('return <Text>{e.props.title}</Text>'))])
    await expect(session.mount({ ...PANE, component: 'Panel' })).rejects.toMatchObject(
      failsWith('EVENT_INVALID', 'Pane'),
    )
    await expect(session.mount({ ...PANE, props: 5 })).rejects.toMatchObject(failsWith('EVENT_INVALID', 'props'))
    await expect(session.mount(undefined)).rejects.toMatchObject(failsWith('EVENT_INVALID', 'surface'))
    const drawing = await session.mount(PANE)
    await expect(drawing.input({ key: 'a' })).rejects.toMatchObject(failsWith('EVENT_INVALID', 'text'))
    await expect(drawing.redraw({ props: 'a' })).rejects.toMatchObject(failsWith('EVENT_INVALID', 'props'))
    await drawing.redraw()
    expect(textOf(drawing.tree)).toBe('T')
  })

  test('takes no more than limits.payloadBytes of props, and keeps those it had', async () => {
    const { session } = await open([mod('one', pane('return <Text>{e.props.title}</Text>'))], {
      limits: { payloadBytes: 10_000 },
    })
    const props = { title: 'x'.repeat(20_000) }
    await expect(session.mount({ ...PANE, props })).rejects.toThrow('payloadBytes')
    const drawing = await session.mount(PANE)
    await expect(drawing.redraw({ props })).rejects.toThrow('payloadBytes')
    await session.reset()
    await drawing.redraw()
    expect(textOf(drawing.tree)).toBe('T')
  })

  test.each([
    ['throws', 'throw new Error("no")', 'no'],
    ['returns an invalid tree', 'return <Text blink />', 'blink'],
    ['leaves a function in its tree', 'return <Box onClick={() => {}} />', 'function'],
    ['draws a Button with no callback', 'return <Button label="a" />', 'onPress'],
    [
      'returns a tree that contains itself',
      'const box = { type: "Box", children: [] }; box.children.push(box, box); return box',
      'deeper',
    ],
  ])('shows what is beneath a hook that %s', async (_, body, reason) => {
    const { session, failures } = await open([mod('bad', pane(body)), mod('good', pane('return <Text>good</Text>'))])
    expect(textOf((await session.mount(PANE)).tree)).toBe('good')
    expect(failures).toMatchObject([{ plugin: 'bad', message: expect.stringContaining(reason) }])
  })

  test('that is asked of each plugin apart has their shares in the order of its list', async () => {
    const share = (name) =>
      mod(name, `on('ui.render', { component: 'Underlay' }, ($, e) => $.ui.resolve(e).Text({ children: e.plugin }))`)
    const lister = mod(
      'lister',
      `on('ui.render', { component: 'UnderlayList' }, ($, e, next) =>
      next({ ...e, props: { ...e.props, plugins: e.props.plugins.slice(1).reverse() } }))`,
    )
    const { session } = await open([share('a'), share('b'), share('c'), lister])
    const { tree } = await session.mount({ surface: 'terminal', component: 'Underlay', props: {} })
    expect(tree.children.map((child) => [child.part.plugin, textOf(child)])).toEqual([
      ['c', 'c'],
      ['b', 'b'],
    ])
  })

  test('of the host cannot be raised by a mod', async () => {
    const body = `return <Text>{await $.ui.render({ plugin: 'one', component: 'Spinner', props: {} }).catch((error) => error.message)}</Text>`
    const opening = open([mod('one', pane(body))]).then(async ({ session }) => textOf((await session.mount(PANE)).tree))
    expect(await opening.catch((error) => error.message)).toContain('lower case')
  })
})

describe('a callback', () => {
  const form = pane(`return <Box>
    <Input key="name" onSubmit={(value) => $.ui.log('submit ' + value)} onInput={(value) => $.ui.log('change ' + value)} />
    <Select key="size" options={[{ value: 's' }]} onSelect={(value) => $.ui.log('select ' + value)} />
    <Markdown key="help" text="a" pressableLinks={['https://a.test']} onLinkPress={({ href }) => $.ui.log(href)} />
    <Button key="twin" label="1" onPress={() => $.ui.log('first')} />
    <Button key="twin" label="2" onPress={() => $.ui.log('second')} />
    <Button label="jam" onPress={() => { throw new Error('jammed') }} />
    <Button label="spin" onPress={() => { for (;;); }} />
  </Box>`)

  test('runs only for what its element offers', async () => {
    const { session, logs } = await open([mod('form', form)])
    const drawing = await session.mount(PANE)
    await drawing.input({ key: 'name', text: 'A', kind: 'change' })
    expect(await drawing.input({ key: 'name', text: 'Ada' })).toEqual({ element: 'name', value: 'Ada' })
    for (const value of ['s', 'xl']) await drawing.select({ key: 'size', value })
    for (const href of ['https://a.test', 'https://b.test']) await drawing.press({ key: 'help', link: { href } })
    expect(logs).toEqual(['change A', 'submit Ada', 'select s', 'https://a.test'])
  })

  test('of two Buttons with one key is chosen by its handle', async () => {
    const { session, logs } = await open([mod('form', form)])
    const drawing = await session.mount(PANE)
    await expect(drawing.press({ key: 'twin' })).rejects.toMatchObject(failsWith('ELEMENT_AMBIGUOUS'))
    await drawing.press({ key: 'twin', handle: drawing.tree.children[4].press.handle })
    expect(logs).toEqual(['second'])
  })

  test('that throws or spins fails its press, with its plugin and line, and the drawing goes on', async () => {
    const { session } = await open([mod('form', form)], { limits: { hookMs: 1000 } })
    const drawing = await session.mount(PANE)
    const jammed = {
      ...failsWith('CALLBACK_FAILED', 'jammed'),
      plugin: 'form',
      at: { file: 'hooks/register.tsx', line: 11 },
    }
    await expect(drawing.press({ key: 'jam' })).rejects.toMatchObject(jammed)
    await expect(drawing.press({ key: 'spin' })).rejects.toMatchObject(failsWith('CALLBACK_FAILED', 'timed out'))
    expect(await drawing.select({ key: 'size', value: 's' })).toEqual({ element: 'size', value: 's' })
  })

  test('works on an element that is kept between draws, or copied with another callback', async () => {
    const { session, logs } = await open([
      mod(
        'keeper',
        `let kept; ${pane(`
      kept ??= <Button label="kept" onPress={() => $.ui.log('kept')} />
      return <Box>{kept}{{ ...kept, props: { key: 'copy', label: 'copy' }, onPress() { $.ui.log('copy'); kept.onPress() } }}</Box>`)}`,
      ),
    ])
    const drawing = await session.mount(PANE)
    await drawing.redraw()
    for (const key of ['kept', 'copy']) await drawing.press({ key })
    expect(logs).toEqual(['kept', 'copy', 'kept'])
  })

  test('still runs when its drawing is replaced while the press is on its way', async () => {
    const gate = {}
    gate.promise = new Promise((resolve) => (gate.resolve = resolve))
    const copy = vi.fn(() => gate.promise)
    const { session, logs } = await open(
      [
        mod(
          'slow',
          `
      on('ui.press', async ($, e, next) => { await $.ui.copy({ text: 'a' }); return next(e) })
      ${pane('return <Button label="go" onPress={() => $.ui.log(e.props.title)} />')}`,
        ),
      ],
      { handlers: { 'ui.copy': copy } },
    )
    const drawing = await session.mount(PANE)
    const pressing = drawing.press({ key: 'go' })
    await vi.waitFor(() => expect(copy).toHaveBeenCalled(), PATIENTLY)
    await drawing.redraw({ props: { title: 'later' } })
    gate.resolve({ isCopied: true })
    await pressing
    expect(logs).toEqual(['T'])
  })

  test('is released with its drawing, and at once if it is never shown', async () => {
    // Each closure holds a sixteenth of the heap, so a leak on any of these ways fills it.
    const heavy = mod(
      'heavy',
      pane(`
      const button = (label) => { const held = new Uint8Array(2 ** 20); return <Button label={label} onPress={() => held.length} /> }
      button('unused')
      return e.props.title === 'invalid' ? <Box blink>{button('refused')}</Box> : button('go')`),
    )
    const cover = mod(
      'cover',
      pane(`const beneath = await next(e); return e.props.title === 'hidden' ? <Text /> : beneath`),
    )
    const { session, failures } = await open([cover, heavy], { limits: { memoryBytes: 16 * 2 ** 20 } })
    const drawing = await session.mount(PANE)
    for (let round = 0; round < 24; round++) {
      for (const title of ['hidden', 'invalid', 'shown']) await drawing.redraw({ props: { title } })
      await (await session.mount({ ...PANE, requestId: 'brief' })).unmount()
      expect((await session.dispatch('ui.render', PANE)).type).toBe('Button')
    }
    expect(failures.filter(({ message }) => !message.includes('blink'))).toEqual([])
    expect(await drawing.press({ key: 'go' })).toEqual({ element: 'go' })
  })
})

describe('a constructor from a ui.resolve hook', () => {
  const theme = (name, members) =>
    mod(
      name,
      `
    on('ui.resolve', async ($, e, next) => { const { Code, ...table } = await next(e); return { ...table, ${members} } })`,
    )

  test('passes callbacks and children through, and may put a callback of its own around one', async () => {
    const around = (name) =>
      theme(
        name,
        `
      Box: (given) => table.Box({ ...given, gap: (given.gap ?? 0) + 1 }),
      Button: (given) => table.Button({ ...given, async onPress(e) { $.ui.log('${name} in'); await given.onPress(e); $.ui.log('${name} out') } })`,
      )
    const drawer = mod(
      'drawer',
      pane(`return <Box>
      <Button label="go" onPress={({ element }) => $.ui.log(element)} /><Input key="i" onSubmit={(value) => $.ui.log(value)} />
      <Button label="jam" onPress={() => { throw new Error('jammed') }} />
    </Box>`),
    )
    const { session, logs } = await open([around('a'), around('b'), drawer])
    const drawing = await session.mount(PANE)
    await drawing.press({ key: 'go' })
    await drawing.input({ key: 'i', text: 'typed' })
    expect(drawing.tree.props).toEqual({ gap: 2 })
    expect(logs).toEqual(['b in', 'a in', 'go', 'a out', 'b out', 'typed'])
    await expect(drawing.press({ key: 'jam' })).rejects.toThrow('jammed')
  })

  test('that is removed draws a fragment for the other plugins, but not for the one that removed it', async () => {
    const remover = mod(
      'remover',
      `
      on('ui.resolve', async ($, e, next) => { const { Code, ...table } = await next(e); return table })
      ${pane('return <Box><Code source="own" />{await next(e)}</Box>')}`,
    )
    const { session } = await open([remover, mod('other', pane('return <Code source="other" />'))])
    expect((await session.mount(PANE)).tree.children.map(({ type }) => type)).toEqual(['Code', 'Box'])
  })

  test('that throws fails the hook that called it', async () => {
    const { session, failures } = await open([
      theme('theme', 'Text() { throw new Error("no ink") }'),
      mod('drawer', pane('return <Text />')),
    ])
    expect((await session.mount(PANE)).tree.type).toBe('engine')
    expect(failures).toMatchObject([{ plugin: 'drawer', message: expect.stringContaining('no ink') }])
  })
})
