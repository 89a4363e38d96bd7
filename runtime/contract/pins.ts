import { fieldOf, isSameData } from '../base/equal.js'
import { type EventRow, type Fields, Refusal } from './rows/row.js'

/** The fields of an event that a hook cannot change: those of its row, and those that the profile adds. */
export interface Pins extends Pick<EventRow, 'pinned' | 'demanded'> {
  alsoPinned?: readonly string[]
}

/** Refuses a changed pinned field, and puts back one that was left out. */
export function withPinsKept(pins: Pins, given: Fields, received: Fields): Fields {
  let passed = given
  for (const field of [...pinnedFields(pins, given, received), ...(pins.alsoPinned ?? [])]) {
    const value = fieldOf(given, field)
    const held = fieldOf(received, field)
    if (isSameData(value, held)) continue
    if (value !== undefined || pins.demanded?.includes(field)) {
      throw new Refusal(`next() passed an argument with a changed ${field}`)
    }
    passed = { ...passed, [field]: held }
  }
  return passed
}

function pinnedFields({ pinned }: Pins, given: Fields, received: Fields): readonly string[] {
  if (!('except' in pinned)) return pinned
  return Object.keys({ ...received, ...given }).filter((field) => !pinned.except.includes(field))
}
