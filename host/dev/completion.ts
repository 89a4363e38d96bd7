import type { Registered } from '../session/mod-session.js'
import { blankCall, knownTools } from './tools.js'
import { ACTIONS } from './typed-line.js'

export interface Completion {
  /** A whole first word, with its sign. */
  word: string
  about: string
  /** What follows the word once it is the only one that fits. */
  tail: string
}

/** The commands, tools and actions that a line may be the start of. */
export function completionsOf(line: string, { commands, tools }: Pick<Registered, 'commands' | 'tools'>): Completion[] {
  if (line === '') return []
  const all: Completion[] = [
    ...commands
      .filter(({ isHidden }) => !isHidden)
      .map(({ name, argumentHint, description }) => ({
        word: `/${name}`,
        about: [argumentHint, description].filter(Boolean).join('  '),
        tail: ' ',
      })),
    ...knownTools(tools).map((tool) => ({
      word: `@${tool.name}`,
      about: tool.needs.join(', '),
      tail: tool.needs.length > 1 ? ` ${blankCall(tool)}` : ' ',
    })),
    ...Object.entries(ACTIONS).map(([name, { operand, about }]) => ({
      word: `:${name}`,
      about: [operand, about].filter(Boolean).join('  '),
      tail: ' ',
    })),
  ]
  return all.filter(({ word }) => word.toLowerCase().startsWith(line.toLowerCase()))
}

/** The line after Tab: as much as all the completions share. */
export function completed(line: string, [first, ...others]: readonly Completion[]): string {
  if (!first) return line
  if (others.length === 0) return first.word + first.tail
  let shared = first.word
  for (const { word } of others) while (!word.startsWith(shared)) shared = shared.slice(0, -1)
  return shared.length >= line.length ? shared : line
}
