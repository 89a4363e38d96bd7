import { Asymmetric, comparedKeys, equals, hasKey, isObject, kindOf, type Fields, type Mode } from './equality.js'
import { classPrefix, format, formatKey } from './format.js'

const MAX_LINES = 40
const MAX_LINE_LENGTH = 200
/** Unchanged members shown on each side of a change. */
const CONTEXT = 1
/** How far ahead two lists are searched for the place where they agree again. */
const MAX_SHIFT = 20

/** The side of a row that has no such member. */
const ABSENT = Symbol('absent')

interface Row {
  label: string
  expected: unknown
  received: unknown
  isSame: boolean
}
type Lines = Generator<string>

/** How many items of each list to pass over, as few as can be, to reach a pair that agrees. */
function nextAgreement(agree: (expected: number, received: number) => boolean): [number, number] {
  for (let total = 0; total <= MAX_SHIFT; total++) {
    for (let removed = 0; removed <= total; removed++) {
      if (agree(removed, total - removed)) return [removed, total - removed]
    }
  }
  return [1, 1]
}

/** Lines up two lists, so that one inserted item is one row. */
function listRows(expected: unknown[], received: unknown[], mode: Mode): Row[] {
  const rows: Row[] = []
  let left = 0
  let right = 0
  let changes = 0
  const agree = (removed: number, added: number): boolean =>
    left + removed < expected.length &&
    right + added < received.length &&
    equals(received[right + added], expected[left + removed], mode)

  while ((left < expected.length || right < received.length) && changes <= MAX_LINES) {
    const [removed, added] = nextAgreement(agree)
    const isSame = removed + added === 0
    for (let step = 0; step < Math.max(removed, added, 1); step++) {
      rows.push({
        label: '',
        expected: (isSame || step < removed) && left < expected.length ? expected[left++] : ABSENT,
        received: (isSame || step < added) && right < received.length ? received[right++] : ABSENT,
        isSame,
      })
    }
    if (!isSame) changes++
  }
  return rows
}

function recordRows(expected: Fields, received: Fields, mode: Mode): Row[] {
  const keys = new Set([...comparedKeys(expected, mode), ...(mode === 'subset' ? [] : comparedKeys(received, mode))])
  return [...keys].map((key) => {
    const wanted = Object.hasOwn(expected, key) ? expected[key] : ABSENT
    const found = hasKey(received, key, mode) ? received[key] : ABSENT
    const isSame = found !== ABSENT && equals(found, wanted, mode)
    return { label: `${formatKey(key)}: `, expected: wanted, received: found, isSame }
  })
}

function* marked(mark: string, indent: string, label: string, value: unknown): Lines {
  if (value === ABSENT) return
  for (const line of (label + format(value)).split('\n')) yield `${mark} ${indent}${line}`
}

function* rowLines(rows: Row[], indent: string, mode: Mode): Lines {
  let isEliding = false
  for (const [index, row] of rows.entries()) {
    const isNearChange = rows.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some((each) => !each.isSame)
    if (!row.isSame) yield* changeLines(row, indent, mode)
    else if (isNearChange) yield `  ${indent}${row.label}${format(row.received).replace(/\n[^]*\n/, ' ... ')}`
    else if (!isEliding) yield `  ${indent}...`
    isEliding = !isNearChange
  }
}

/** The members of two values side by side, if both are lists, records or texts of several lines. */
function opened(expected: unknown, received: unknown, mode: Mode): { brackets: string[]; rows: Row[] } | undefined {
  if (typeof expected === 'string' && typeof received === 'string' && `${expected}${received}`.includes('\n')) {
    return { brackets: ['lines (', ')'], rows: listRows(expected.split('\n'), received.split('\n'), mode) }
  }
  if (!isObject(expected) || !isObject(received) || expected instanceof Asymmetric) return undefined
  if (mode === 'strict' && Object.getPrototypeOf(expected) !== Object.getPrototypeOf(received)) return undefined
  if (Array.isArray(expected) && Array.isArray(received)) {
    return { brackets: ['[', ']'], rows: listRows(expected, received, mode) }
  }
  if (kindOf(expected) !== 'record' || kindOf(received) !== 'record') return undefined
  return { brackets: [`${classPrefix(received)}{`, '}'], rows: recordRows(expected, received, mode) }
}

function* changeLines({ label, expected, received }: Row, indent: string, mode: Mode): Lines {
  const inside = opened(expected, received, mode)
  if (inside) {
    yield `  ${indent}${label}${inside.brackets[0]}`
    yield* rowLines(inside.rows, `${indent}  `, mode)
    yield `  ${indent}${inside.brackets[1]}`
  } else {
    yield* marked('-', indent, label, expected)
    yield* marked('+', indent, label, received)
  }
}

/**
 * Where two unequal values differ, leaving out what the comparison ignores.
 * Undefined when they are short and flat enough to compare by eye.
 */
export function diff(received: unknown, expected: unknown, mode: Mode): string | undefined {
  const isInvolved = (value: unknown): boolean =>
    isObject(value) ? format(value).includes('\n') || Object.values(value).some(isObject) : typeof value === 'string'
  if (![received, expected].some(isInvolved) || !opened(expected, received, mode)) return undefined

  const lines = ['- Expected', '+ Received', '']
  for (const line of changeLines({ label: '', expected, received, isSame: false }, '', mode)) {
    if (lines.length >= MAX_LINES) return [...lines, '  (and more)'].join('\n')
    lines.push(line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}...` : line)
  }
  return lines.join('\n')
}
