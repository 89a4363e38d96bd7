/* oxlint-disable no-control-regex -- keys arrive as escape sequences */
import { emitKeypressEvents, type Key } from 'node:readline'
import { PassThrough } from 'node:stream'
import type { Keystroke } from './focus.js'

/** Sequences that Node does not know. A lone Escape it does know, but only after waiting half a second. */
const SPECIAL = /(\x1b\[\d+[\d:;]*u|\x1b\[27;\d+;\d+~|\x1b\[<[\d;]+[Mm]|\x1b(?=\x1b|$))/
/** The kitty keyboard protocol: code, shifted code, modifiers, and 3 for a release. */
const KITTY = /^\x1b\[(\d+)(?::(\d*))?[\d:]*(?:;(\d*)(?::(\d))?)?[\d:;]*u$/
const NAMES: Record<number, string> = { 9: 'tab', 13: 'return', 27: 'escape', 127: 'backspace', 57414: 'return' }

function strokeOf(key: string, { ctrl, shift, meta }: Key, isText: boolean): Keystroke {
  const flags = { ...(ctrl && { ctrl }), ...(shift && { shift }), ...(meta && { meta }) }
  return { key, ...flags, ...(isText && !ctrl && !meta && { text: key }) }
}

function specialKey(sequence: string): Keystroke[] {
  if (sequence === '\x1b') return [{ key: 'escape' }]
  const [, code, shifted, modifiers, event] = KITTY.exec(sequence.replace(/27;(\d+);(\d+)~/, '$2;$1u')) ?? []
  if (!code || event === '3') return []
  const bits = Number(modifiers || 1) - 1
  const flags = { shift: (bits & 1) > 0, meta: (bits & 2) > 0, ctrl: (bits & 4) > 0 }
  const name = NAMES[Number(code)]
  if (name) return [strokeOf(name, flags, false)]
  const char = String.fromCodePoint(Math.min(Number(shifted || code), 0x10ffff))
  // The protocol puts function keys in the private use area.
  return /\p{C}/u.test(char) ? [] : [strokeOf(flags.shift ? char.toUpperCase() : char, flags, true)]
}

/** Gives a function from a terminal's raw input to keys. A paste may span several calls, and is one keystroke. */
export function keyReader(): (input: string) => Keystroke[] {
  const stream = new PassThrough()
  const keys: Keystroke[] = []
  let pasted: string | undefined

  emitKeypressEvents(stream)
  stream.on('keypress', (_: unknown, key: Key) => {
    const { name, sequence = '' } = key
    if (name === 'paste-start') pasted = ''
    else if (name === 'paste-end') {
      const text = (pasted ?? '').replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\t\n]/gu, '')
      keys.push({ key: 'paste', text })
      pasted = undefined
    } else if (pasted !== undefined) pasted += sequence
    else if (!/\p{Cc}/u.test(sequence)) keys.push(strokeOf(sequence, key, true))
    else if (name && name !== 'undefined') keys.push(strokeOf(name === 'enter' ? 'return' : name, key, false))
  })

  return (input) => {
    // Under the kitty protocol, arrows and the like also say whether they were pressed, repeated or released.
    const pressed = input.replace(/(\x1b\[\d+;\d+):(\d)([~A-Z])/g, (_, start: string, event: string, end: string) =>
      event === '3' ? '' : start + end,
    )
    for (const [index, part] of pressed.split(SPECIAL).entries()) {
      if (index % 2 === 0) stream.emit('data', part)
      else if (pasted === undefined) keys.push(...specialKey(part))
    }
    return keys.splice(0)
  }
}
