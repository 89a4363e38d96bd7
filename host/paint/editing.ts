import type { ClientKey } from '../../runtime/contract/ui/drawing.js'
import { graphemesOf } from './text.js'

export interface Edit {
  text: string
  /** An index into `text`. */
  cursor: number
}

/** The line after a key, with readline's usual bindings. Undefined for a key that does not edit. */
export function edited({ text, cursor }: Edit, { key, ctrl, meta }: ClientKey, typed?: string): Edit | undefined {
  const [before, after] = [text.slice(0, cursor), text.slice(cursor)]
  if (typed !== undefined) return { text: before + typed + after, cursor: cursor + typed.length }
  const move = (to: number) => ({ text, cursor: to })
  const erase = (to: number) => ({
    text: text.slice(0, Math.min(cursor, to)) + text.slice(Math.max(cursor, to)),
    cursor: Math.min(cursor, to),
  })
  const previous = cursor - (graphemesOf(before).at(-1)?.length ?? 0)
  const next = cursor + (graphemesOf(after)[0]?.length ?? 0)
  const previousWord = before.trimEnd().lastIndexOf(' ') + 1
  const nextWord = cursor + (/^\s*\S*/.exec(after)?.[0].length ?? 0)

  switch ((ctrl ? 'ctrl+' : meta ? 'meta+' : '') + key) {
    case 'left':
    case 'ctrl+b':
      return move(previous)
    case 'right':
    case 'ctrl+f':
      return move(next)
    case 'ctrl+left':
    case 'meta+left':
    case 'meta+b':
      return move(previousWord)
    case 'ctrl+right':
    case 'meta+right':
    case 'meta+f':
      return move(nextWord)
    case 'home':
    case 'ctrl+a':
      return move(0)
    case 'end':
    case 'ctrl+e':
      return move(text.length)
    case 'backspace':
      return erase(previous)
    case 'delete':
      return erase(next)
    case 'ctrl+w':
    case 'meta+backspace':
      return erase(previousWord)
    case 'ctrl+u':
      return erase(0)
    case 'ctrl+k':
      return erase(text.length)
    default:
      return undefined
  }
}
