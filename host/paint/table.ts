import { hang, type Line, lineOf, spaces, widest, widthOf, wrap } from './text.js'

export interface Table {
  /** The head, and then the body. A row is its cells. */
  rows: Line[][]
  aligns: string[]
}

const MIN_COLUMN = 3
/** A table with a taller row is easier to read as a list. */
const MAX_ROW_LINES = 4
const MAX_RULE = 40

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0)

export function tableLines({ rows, aligns }: Table, columns: number): Line[] {
  const frame = 3 * aligns.length + 1
  const widths = columnWidths(rows, columns - frame)
  if (sum(widths) + frame > columns) return asList(rows, columns)
  const cells = rows.map((row) => widths.map((width, column) => wrapTrimmed(row[column] ?? [], width)))
  if (cells.flat().some((lines) => lines.length > MAX_ROW_LINES)) return asList(rows, columns)

  const bar = lineOf('│')
  const rule = ([left, middle, right]: string) =>
    lineOf(left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right)
  const between = rule('├┼┤')
  const body = cells.flatMap((row, index) => {
    const height = Math.max(...row.map((lines) => lines.length))
    const lines = Array.from({ length: height }, (_, y) =>
      row.flatMap((cell, column) => {
        const line = cell[y - Math.floor((height - cell.length) / 2)] ?? []
        const free = (widths[column] ?? 0) - widthOf(line)
        const align = index === 0 ? 'center' : aligns[column]
        const before = align === 'center' ? Math.floor(free / 2) : align === 'right' ? free : 0
        return bar.concat(spaces(before + 1), line, spaces(free - before + 1))
      }),
    )
    return [index === 0 ? rule('┌┬┐') : between, ...lines.map((line) => line.concat(bar))]
  })
  return [...body, rule('└┴┘')]
}

/** Each column gets its longest word, and the room that is left goes to those that would wrap the most. */
function columnWidths(rows: Line[][], room: number): number[] {
  const columns = (rows[0] ?? []).map((_, column) => rows.map((row) => row[column] ?? []))
  const full = columns.map((cells) => Math.max(widest(cells), MIN_COLUMN))
  if (sum(full) <= room) return full
  const least = columns.map((cells) => cells.reduce((most, cell) => Math.max(most, longestWord(cell)), MIN_COLUMN))
  const [needed, wanted] = [sum(least), sum(full)]
  if (needed > room) return least.map((width) => Math.max(Math.floor((width * room) / needed), MIN_COLUMN))
  return least.map(
    (width, column) => width + Math.floor((((full[column] ?? 0) - width) * (room - needed)) / (wanted - needed)),
  )
}

function longestWord(line: Line): number {
  let word = 0
  return line.reduce((most, { char, width }) => Math.max(most, (word = char === ' ' ? 0 : word + width)), 0)
}

function wrapTrimmed(line: Line, width: number): Line[] {
  const rows = wrap(line, width).map((row) => row.slice(0, row.findLastIndex(({ char }) => char !== ' ') + 1))
  return rows.filter((row, index) => row.length > 0 || index === 0)
}

function asList([head = [], ...body]: Line[][], columns: number): Line[] {
  const labels = head.map((cell): Line =>
    cell.concat(lineOf(':')).map((glyph) => ({ ...glyph, style: { ...glyph.style, bold: true } })),
  )
  if (body.length === 0) return head
  const rule = lineOf('─'.repeat(Math.min(columns - 1, MAX_RULE)))
  return body.flatMap((row, index) => [
    ...(index > 0 ? [rule] : []),
    ...labels.flatMap((label, column) =>
      hang(wrapTrimmed(label.concat(spaces(1), row[column] ?? []), columns - 2), [], spaces(2)),
    ),
  ])
}
