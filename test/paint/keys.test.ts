import { createTerminalView } from 'mod-run/paint'
import { expect, test } from 'vitest'
import { mod, open, pane, PANE } from '../ui/support.js'

async function show(body, files?) {
  const { session, logs } = await open([mod('keys', pane(body), files)])
  const view = await createTerminalView(await session.mount(PANE), { color: false })
  view.focus()
  return { view, logs }
}

test('keys press, edit and pick, in legacy and kitty encodings', async () => {
  const { view, logs } = await show(`return <Box flexDirection="column">
    <Button label="Go" hotkey="g" onPress={() => $.ui.log('go')} />
    <Input key="name" label="Name" onSubmit={(value) => $.ui.log(value)} />
    <Select key="pick" options={[{ value: 'a' }, { value: 'b' }]} onSelect={(value) => $.ui.log(value)} />
  </Box>`)
  view.handleInput('g\t\tac\x1b[D\x1b[98u\x1b[200~漢\r\x1b[201~\x7f')
  expect(view.lines(30)[1]).toBe('Name: ab漢c ⏎ submit')
  view.handleInput('\r\x1b[9u\x1b[B')
  expect(view.lines(30)).toEqual(['[ Go ]', 'Name:', 'none ▴', '  a', '  b'])
  view.handleInput('\r')
  await expect.poll(() => logs.toSorted()).toEqual(['ab漢c', 'b', 'go'])
  expect([view.handleInput('\x03'), view.handleInput('\x1b'), view.isFocused]).toEqual([false, true, false])
})

test('a Box scrolls between its head and foot, and follows the ring', async () => {
  const { view } = await show(`return <Box flexDirection="column"><Text>head</Text>
    <Box flexDirection="column" overflowY="scroll" flexGrow={1}>
      {[1, 2, 3, 4, 5].map((n) => <Button plain label={'b' + n} onPress={() => {}} />)}
    </Box><Text>foot</Text></Box>`)
  expect(view.lines(20, 4)).toEqual(['head', 'b1', 'b2', 'foot'])
  view.handleInput('\x1b[B')
  expect(view.lines(20, 4)).toEqual(['head', 'b2', 'b3', 'foot'])
  view.handleInput('\x1b[Z')
  expect(view.lines(20, 4)).toEqual(['head', 'b4', 'b5', 'foot'])
  expect(view.hidden).toEqual({ above: 3, below: 0 })
})

test('a Client is told its size and hears keys', async () => {
  const { view } = await show(`return <Client key="c" module="./c.js" height={2} />`, {
    'hooks/c.js': `export default function (props, s) {
      s.onKey(({ key }) => s.setState(key))
      return s.elements.Text({ children: [s.columns + 'x' + s.rows + ' ' + s.state] })
    }`,
  })
  view.handleInput('\t\x1b[A')
  await expect.poll(() => view.lines(20)[0]).toBe('20x2 up')
})
