import { cpSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { folder, HOOKS, MANIFEST, mod, modFiles, write } from '../support/folders.js'
import { counter, inTerminal, KEY, save, saveModule } from './support.js'

async function withPane(dir = mod('counter', counter())) {
  const dev = inTerminal(dir)
  await dev.shows('loaded counter')
  dev.type('/count\r')
  await dev.shows(/Count 0 in 76[^]*esc back/)
  return dev
}

test('the help fits one screen, and a pane takes keys until Escape', async () => {
  const dev = await withPane()
  expect(dev.screen().split('\n').indexOf('loaded counter')).toBeLessThan(22)
  expect(dev.screen()).toContain('No tool really runs.')
  dev.type('a')
  await dev.shows('Count 1')
  dev.type('\t\tZoë\r')
  await dev.shows('toast counter: Hello Zoë')
  dev.type(KEY.escape)
  await dev.shows('ctrl+o focus')
  dev.type('a prompt\r')
  await dev.shows(/model reads: a prompt[^]*Count 1[^]*A turn is running/)
  dev.type(`${KEY.ctrl('o')}a`)
  await dev.shows('Count 2')
  dev.type(KEY.ctrl('x'))
  await expect.poll(dev.screen).not.toContain('╭')
})

test('a save reloads and keeps the state: an atomic one, a broken one, a new file and the manifest', async () => {
  const dir = mod('counter', counter())
  const dev = await withPane(dir)
  dev.type('a')
  await dev.shows('Count 1')
  saveModule(dir, counter('Total'))
  await dev.shows(/reloaded counter[^]*Total 1/)

  saveModule(dir, '\nconst = 1')
  await dev.shows(/error: counter: hooks\/register.js:3:[^]*Total 1[^]*The files do not load/)
  dev.type('a')
  await dev.shows('Total 2')

  const module = modFiles('', counter("' + label + options.mark + '"))['hooks/register.js']
  save(dir, 'hooks/register.js', `import { label } from './new/label.js'\n${module}`)
  await dev.shows('IMPORT_NOT_FOUND')
  write(dir, { 'hooks/new/label.js': "export const label = 'Sum'" })
  await dev.shows('Sumundefined 2')
  save(dir, 'hooks/new/label.js', "export const label = 'All'")
  await dev.shows('Allundefined 2')
  const mark = { type: 'string', title: 'Mark', description: 'A mark', default: '!' }
  save(dir, MANIFEST, { name: 'counter', userConfig: { mark } })
  await dev.shows('All! 2')
  expect(dev.screen()).not.toContain('The files do not load')
})

test('a mod that is broken at the start is waited for, and so is its folder', async () => {
  const dir = mod('late', "\nthrow new Error('not yet')")
  const dev = inTerminal(dir)
  await dev.shows(/hooks\/register.js:3[^]*not yet/)
  dev.type('hello\r')
  await dev.shows('Nothing is loaded')
  saveModule(dir, '')
  await dev.shows(/^loaded late/m)
  rmSync(dir, { recursive: true })
  await dev.shows('Saves are not seen for now')
  cpSync(folder(modFiles('renamed')), dir, { recursive: true })
  await dev.shows('loaded renamed in a new session')
})

test('a change of classic hooks starts a new session', async () => {
  const dir = mod('classic')
  const dev = inTerminal([dir, '--trust-hooks'])
  await dev.shows('loaded classic')
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'echo never >&2; exit 2' }] }] }
  save(dir, HOOKS, { modules: ['./register.js'], hooks })
  await dev.shows('in a new session')
  dev.type('!ls\r')
  await dev.shows(/Bash would not run[^]*never/)
})

test('the line has editing, a history and completion', async () => {
  const dev = inTerminal(mod('counter', counter()))
  await dev.shows('loaded counter')
  dev.type(`ac${KEY.left}b\r`)
  await dev.shows('model reads: abc')
  dev.type(`${KEY.up}d\r`)
  await dev.shows('model reads: abcd')
  dev.type('/c')
  await dev.shows(/> \/c\n {2}\/count {2}Show it$/)
  dev.type('\t')
  await dev.shows(/^> \/count$/m)
  dev.type(`${KEY.ctrl('c')}@wr\t/a.txt\r`)
  await dev.shows('Write would run with {"file_path":"/a.txt","content":""}')
})

test('a question takes the keys, and Ctrl+C dismisses it or interrupts a hook', async () => {
  const dir = mod(
    'asker',
    `on('tool.call', { tool: 'Bash' }, async ($, e) => ({ deny: await $.ui.ask('Which?', ['Red', 'Blue']).catch(() => 'unanswered') }))
    on('tool.call', { tool: 'Read' }, ($) => ($.ui.log('waiting'), $.clock.sleep(600_000)))`,
  )
  const dev = inTerminal(dir)
  await dev.shows('loaded asker')
  dev.type('!ls\r')
  await dev.shows(/Which\?\n +1\. Red\n +2\. Blue\n.*\n\? Enter answers/)
  dev.type('2\r')
  await dev.shows('>Blue<')
  dev.type('!ls\r')
  await dev.shows('Enter answers')
  dev.type(KEY.ctrl('c'))
  await dev.shows('>unanswered<')
  dev.type('@Read a\r')
  await dev.shows(/waiting[^]*Working…/)
  dev.type(KEY.ctrl('c'))
  await dev.shows(/aborted[^]*:help$/)
})

test('a resize draws the pane again, and leaves nothing of the old one', async () => {
  const dev = await withPane()
  for (const columns of [50, 100]) {
    dev.resize(columns, 30)
    await dev.shows(new RegExp(`Count 0 in ${columns - 4} +│\\n`))
    expect(dev.screen().match(/╭.*/g)).toEqual([`╭─ Counter ${'─'.repeat(columns - 12)}╮`])
    expect(dev.screen()).toContain('> /count')
  }
})

test('no text of a mod reaches the terminal as an escape sequence, and no secret does at all', async () => {
  const token = { type: 'string', title: 'Token', description: 'A token', sensitive: true }
  const dir = mod(
    'loud',
    `const text = 'x\\x1b]0;owned\\x07\\x9b31m' + options.token
    on('session.start', async ($, e, next) => {
      await $.command.register({ name: 'loud', description: text })
      return next(e)
    })
    on('command.run', async ($) => {
      $.ui.log(text), $.ui.toast(text), $.ui.status(text), console.log(text)
      await $.ui.open({ id: 'p', title: text })
      await $.ui.ask(text + '?', [text, 'No'])
      return { text }
    })
    on('prompt.submit', () => { throw new Error(text) })
    on('ui.render', ($, e) => $.ui.resolve(e).Text({ children: e.component + ' ' + options.token }))`,
    { userConfig: { token } },
  )
  const dev = inTerminal([dir, '--option', 'loud.token=hunter22'])
  await dev.shows('loaded loud')
  dev.type('/l')
  await dev.shows('/loud  x')
  dev.type('\t\r1\rhi\r')
  await dev.shows(/person sees: x\\u001b[^]*failed loud[^]*╭─ x[^]*Pane \[hidden\][^]*AbovePrompt \[hidden\]\nloud: x/)
  for (const unwanted of ['\x1b]', '\x07', '\x9b', 'hunter22']) expect(dev.bytes()).not.toContain(unwanted)
})

test.each([
  ['Ctrl+D', (dev) => dev.type(KEY.ctrl('d')), 0],
  ['Ctrl+C', (dev) => dev.type(KEY.ctrl('c')), 0],
  [':quit', (dev) => dev.type(':quit\r'), 0],
  ['SIGTERM', (dev) => dev.order('signal SIGTERM'), 143],
  ['SIGQUIT', (dev) => dev.order('signal SIGQUIT'), -3],
])('%s leaves the terminal as it was', async (way, quit, status) => {
  const dev = await withPane(
    mod('counter', `${counter()}\non('session.end', ($, e, next) => ($.ui.log('bye'), next(e)))`),
  )
  quit(dev)
  expect(await dev.ended()).toEqual({ status, isRestored: true })
  expect(
    dev
      .bytes()
      .match(/\[\?25[hl]/g)!
      .at(-1),
  ).toBe('[?25h')
  expect(dev.screen()).not.toContain('╭')
  expect(dev.screen().includes('log counter: bye')).toBe(way !== 'SIGQUIT')
})

test('a terminal that closes ends the session in order', async () => {
  const store = folder()
  const dir = mod(
    'keeper',
    `on('session.start', async ($, e, next) => ($.ui.log('was ' + (await $.store.get('ended'))), next(e)))
    on('session.end', async ($, e, next) => (await $.store.set('ended', 'kept'), next(e)))`,
  )
  const dev = inTerminal([dir, '--store', store])
  await dev.shows('loaded keeper')
  dev.order('hangup')
  await dev.ended()
  await inTerminal([dir, '--store', store]).shows('was kept')
})
