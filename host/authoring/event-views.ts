import type { EventRow } from '../../runtime/contract/rows/row.js'
import { shapeOf } from './type-printer.js'

/** The fields of an event that a hook may change for `next`, as a sentence. */
export function changeableFields({ input, pinned }: EventRow): string {
  const listed = Object.keys(shapeOf(input))
  const free = 'except' in pinned ? pinned.except : listed.filter((field) => !pinned.includes(field))
  if (!('except' in pinned) && listed.length > 0 && free.length === listed.length)
    return 'A hook may change every field.'
  return free.length === 0 ? '' : `A hook may change ${free.map((field) => `\`${field}\``).join(', ')}.`
}

/** The fields that a host, and so a test, may leave out. */
export function filledFields({ fill }: EventRow): string[] {
  return Object.keys(fill?.({}, { sessionId: '', cwd: '' }) ?? {})
}

/** Groups `noun.name` by its noun. */
export function byNoun<Item>(items: readonly Item[], nameOf: (item: Item) => string): Map<string, Item[]> {
  const nouns = new Map<string, Item[]>()
  for (const item of items) {
    const noun = nameOf(item).split('.')[0]!
    nouns.set(noun, [...(nouns.get(noun) ?? []), item])
  }
  return nouns
}
