import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import xterm from '@xterm/headless'
import { expect, onTestFinished } from 'vitest'
import { cli, PROJECT } from '../cli/support.js'
import { modFiles } from '../support/folders.js'

export const KEY = {
  up: '\x1b[A',
  left: '\x1b[D',
  escape: '\x1b',
  ctrl: (char) => String.fromCharCode(char.charCodeAt(0) & 31),
}

/** `/count` opens a pane with a Button and an Input. `label` is in its text, so that a reload shows. */
export const counter = (label = 'Count') => `
  on('session.start', async ($, e, next) => (await $.command.register({ name: 'count', description: 'Show it' }), next(e)))
  on('command.run', { command: 'count' }, async ($) => (await $.ui.open({ id: 'c', title: 'Counter', focus: true }), {}))
  on('ui.render', { component: 'Pane' }, async ($, e) => {
    const { Box, Text, Button, Input } = $.ui.resolve(e)
    const { value = 0 } = await $.state.get({ plugin: 'counter', key: 'count' })
    const onPress = () => $.state.set({ plugin: 'counter', key: 'count' }, value + 1)
    return Box({ flexDirection: 'column', children: [
      Text({ children: '${label} ' + value + ' in ' + e.props.bodyColumns }),
      Button({ key: 'add', label: 'Add', hotkey: 'a', onPress }),
      Input({ key: 'name', onSubmit: (name) => $.ui.toast('Hello ' + name) }),
    ] })
  })`

/** Saves as many editors do: a new file takes the place of the old one. */
export function save(dir, file, content) {
  const path = join(dir, file)
  writeFileSync(`${path}~`, typeof content === 'string' ? content : JSON.stringify(content))
  renameSync(`${path}~`, path)
}

export const saveModule = (dir, body) => save(dir, 'hooks/register.js', modFiles('', body)['hooks/register.js'])

/** `mod-run dev` with lines from a pipe, and no trace. */
export const piped = (args, ...lines) => cli(['dev', ...[args].flat()], { input: [':trace off', ...lines].join('\n') })

/** `mod-run dev` in a real pseudo-terminal, whose output a terminal emulator shows. */
export function inTerminal(args, { columns = 80, rows = 30, cwd = PROJECT } = {}) {
  const command = [process.execPath, `${PROJECT}dist/cli.cjs`, 'dev', ...[args].flat()]
  const relay = spawn('python3', [`${PROJECT}test/dev/relay.py`, String(columns), String(rows), ...command], {
    cwd,
    env: { ...process.env, TERM: 'xterm-256color' },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  })
  const terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true })
  const chunks: Buffer[] = []
  relay.stdout.on('data', (chunk) => (chunks.push(chunk), terminal.write(chunk)))
  const ending = Promise.all([text(relay.stderr), once(relay, 'close')])
  onTestFinished(async () => void (relay.stdin.destroy(), await ending))
  const order = (line) => (relay.stdio[3] as any).write(`${line}\n`)
  /** With what has scrolled away. A line that the terminal wrapped is one line. */
  const screen = () => {
    const { active } = terminal.buffer
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row)!)
    const texts = lines.map((line) => (line.isWrapped ? '' : '\n') + line.translateToString(true))
    return texts.join('').replace(/ +$/gm, '').trim()
  }
  return {
    order,
    screen,
    bytes: () => Buffer.concat(chunks).toString(),
    type: (keys) => relay.stdin.write(keys),
    shows: (wanted) => expect.poll(screen).toMatch(wanted),
    resize(columns, rows) {
      terminal.resize(columns, rows)
      order(`size ${columns} ${rows}`)
    },
    async ended() {
      const [report] = await ending
      await new Promise<void>((resolve) => terminal.write('', resolve))
      return JSON.parse(report)
    },
  }
}
