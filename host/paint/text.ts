import stringWidth from 'string-width'
import { PLAIN, type Style } from './style.js'

/** One visible character. Only `linesOf` makes these from a mod's text, so none is a control character. */
export interface Glyph {
  char: string
  width: number
  style: Style
}

export type Line = Glyph[]

export interface Span {
  text: string
  style: Style
}

/** Something that has been parsed once and can be set at any width. */
export type Flow = (width: number) => Line[]

const TAB_STOP = 8
/** Intl.Segmenter takes quadratic time in a string's length, so it gets pieces. */
const PIECE = 512
/** The longest emoji has 15 UTF-16 units. Beyond this, it is a pile of accents that spills over other rows. */
const MAX_GLYPH_UNITS = 32

/** Latin, symbols, kana and Han: each is printable and a grapheme by itself, so the slow segmenter is spared. */
const SIMPLE = /^[\n\t -~\u00a0-\u00ac\u00ae-\u02ff\u2010-\u2027\u2190-\u2bff\u3041-\u3096\u30a1-\u30ff\u4e00-\u9fff]*$/
/** Control characters, lone surrogates, and what would reorder the rest of the terminal's row. */
const UNSAFE = /[^\P{Cc}\t\n]|[\p{Cs}\u202a-\u202e\u2066-\u2069]/gu
/** Format characters, but for the joiners and tags that emoji and some scripts are spelled with. */
const INVISIBLE = /\r|(?!\p{Join_Control})[^\P{Cf}\u202a-\u202e\u2066-\u2069\u{e0020}-\u{e007f}]/gu
/** Alone, these would join the glyph before them and change its width. */
const CLINGING = /^(?:\p{M}|\p{Regional_Indicator}(?!\p{Regional_Indicator}))/u

const segmenter = new Intl.Segmenter()
const widths = new Map<string, number>()

export function graphemesOf(text: string): string[] {
  if (SIMPLE.test(text)) return text.split('')
  const found: string[] = []
  for (let at = 0; at < text.length;) {
    const end = at + PIECE + Number((text.codePointAt(at + PIECE - 1) ?? 0) > 0xffff)
    const piece = Array.from(segmenter.segment(text.slice(at, end)), ({ segment }) => segment)
    // The piece may have ended inside its last grapheme.
    if (end < text.length && piece.length > 1) piece.pop()
    for (const grapheme of piece) at += grapheme.length
    found.push(...piece)
  }
  return found
}

function glyphOf(grapheme: string, style: Style): Glyph {
  if (grapheme.length === 1 && grapheme <= '~') return { char: grapheme, width: 1, style }
  const char = grapheme.length > MAX_GLYPH_UNITS ? String.fromCodePoint(grapheme.codePointAt(0) ?? 0) : grapheme
  let width = widths.get(char)
  if (width === undefined) {
    if (widths.size > 10_000) widths.clear()
    widths.set(char, (width = stringWidth(char)))
  }
  return width > 0 && CLINGING.test(char) ? { char: '\ufffd', width: 1, style } : { char, width, style }
}

function printable(text: string): string {
  return text
    .replace(INVISIBLE, '')
    .replace(UNSAFE, '\ufffd')
    .replace(/[\u2028\u2029]/g, ' ')
}

/** Splits text at its newlines, expands its tabs, and takes out all that a terminal would obey. */
export function linesOf(spans: readonly Span[]): Line[] {
  let line: Line = []
  let column = 0
  const lines = [line]
  for (const { text, style } of spans) {
    for (const grapheme of SIMPLE.test(text) ? text : graphemesOf(printable(text))) {
      if (grapheme === '\n') {
        lines.push((line = []))
        column = 0
      } else if (grapheme === '\t') {
        do line.push({ char: ' ', width: 1, style })
        while (++column % TAB_STOP > 0)
      } else {
        const glyph = glyphOf(grapheme, style)
        if (glyph.width > 0) line.push(glyph)
        column += glyph.width
      }
    }
  }
  return lines
}

/** Text on one line. */
export function lineOf(text: string, style = PLAIN): Line {
  return linesOf([{ text: text.replaceAll('\n', ' '), style }]).flat()
}

export function spaces(count: number, style = PLAIN): Line {
  return Array<Glyph>(Math.max(count, 0)).fill({ char: ' ', width: 1, style })
}

export function widthOf(line: Line): number {
  let width = 0
  for (const glyph of line) width += glyph.width
  return width
}

/** Without its styles. */
export function textOf(line: Line): string {
  return line.map(({ char }) => char).join('')
}

export function widest(lines: readonly Line[]): number {
  return lines.reduce((most, line) => Math.max(most, widthOf(line)), 0)
}

/** Puts `first` before the first line, and `rest` before the others. */
export function hang(lines: readonly Line[], first: Line, rest = spaces(widthOf(first))): Line[] {
  return lines.map((line, index) => (index === 0 ? first : rest).concat(line))
}

/**
 * Breaks at spaces. A word that is longer than a row starts where it stands, and breaks wherever a row is full.
 * A space that is pushed to the next row takes its cell there, but is not shown.
 */
export function wrap(line: Line, width: number): Line[] {
  if (widthOf(line) <= width) return [line]
  const rows: Line[] = []
  let [start, used] = [0, 0]
  function endRow(at: number): void {
    rows.push(line.slice(start > 0 && line[start]?.char === ' ' ? start + 1 : start, at))
    start = at
    used = 0
  }

  for (let at = 0; at < line.length; at++) {
    const glyph = line[at]!
    const word = at > 0 && line[at - 1]!.char === ' ' ? wordWidth(line, at) : 0
    const needed = word > 0 && word <= width ? word : glyph.width
    if (used > 0 && used + needed > width) endRow(at)
    used += glyph.width
  }
  endRow(line.length)
  return rows
}

function wordWidth(line: Line, start: number): number {
  let width = 0
  for (let at = start; at < line.length && line[at]!.char !== ' '; at++) width += line[at]!.width
  return width
}

export function wrapped(lines: Line[]): Flow {
  const natural = widest(lines)
  return (width) => (natural <= width ? lines : lines.flatMap((line) => wrap(line, width)))
}

/** Breaks wherever a row is full. */
export function chop(line: Line, width: number): Line[] {
  let row: Line = []
  let used = 0
  const rows = [row]
  for (const glyph of line) {
    if (used > 0 && used + glyph.width > width) {
      rows.push((row = []))
      used = 0
    }
    row.push(glyph)
    used += glyph.width
  }
  return rows
}

function head(line: Line, width: number): Line {
  let used = 0
  const end = line.findIndex((glyph) => (used += glyph.width) > width)
  return end < 0 ? line : line.slice(0, end)
}

const tail = (line: Line, width: number): Line => head(line.toReversed(), width).toReversed()

/** Keeps `before` cells of the start and `after` cells of the end, with `…` between them. */
export function elide(line: Line, before: number, after = 0): Line {
  const start = head(line, before)
  const style = (start.at(-1) ?? line[0])?.style ?? PLAIN
  return [...start, { char: '…', width: 1, style }, ...(after > 0 ? tail(line, after) : [])]
}

export function truncate(line: Line, width: number, where: 'start' | 'middle' | 'end' = 'end'): Line {
  if (widthOf(line) <= width) return line
  const before = { start: 0, middle: Math.floor(width / 2), end: width - 1 }[where]
  return elide(line, before, width - 1 - before)
}
