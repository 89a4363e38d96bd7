import { parseJson } from '../../../runtime/base/data.js'
import type { OptionField, OptionValue } from '../../plugins/options.js'
import { usageError } from './usage.js'

type Reader = (text: string, field: OptionField) => OptionValue | undefined

const BOOLEANS = new Map([
  ['true', true],
  ['false', false],
])

const READERS: Record<OptionField['type'], Reader> = {
  string: (text, { multiple }) => (multiple ? readList(text) : text),
  number: (text) => (text.trim() !== '' && Number.isFinite(Number(text)) ? Number(text) : undefined),
  boolean: (text) => BOOLEANS.get(text.toLowerCase()),
  directory: (text) => text,
  file: (text) => text,
}

const EXPECTED: Partial<Record<OptionField['type'], string>> = {
  string: 'a list, as a,b or as ["a","b"]',
  number: 'a number, such as 2.5',
  boolean: 'true or false',
}

function readList(text: string): string[] | undefined {
  if (!/^\[\s*["\]]/.test(text)) return text.split(',')
  return parseJson(text) as string[] | undefined
}

/** An option as a person typed it. A list is added to the one in `held`. `subject` names the option in the error. */
export function readOptionValue(
  subject: string,
  text: string,
  field: OptionField | undefined,
  held?: OptionValue,
): OptionValue {
  const value = field && text !== '' ? READERS[field.type](text, field) : text
  if (value === undefined) throw usageError(`${subject} takes ${EXPECTED[field?.type ?? 'string']}.`)
  return Array.isArray(held) && Array.isArray(value) ? [...held, ...value] : value
}
