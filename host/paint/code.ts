import { diffArrays } from 'diff'
import type { UiProps } from '../../runtime/contract/ui/tree.js'
import { type ContentSetting, stringOf } from './block.js'
import { highlight } from './highlight.js'
import { type Color, grey, PLAIN, type Style, type Theme, themed } from './style.js'
import { chop, type Flow, hang, type Line, lineOf, linesOf, spaces, truncate, widthOf, wrap } from './text.js'

type Sign = '+' | '-' | ' '

interface DiffRow {
  sign: Sign
  number: number
  text: string
}

/** Each as `dark light`. */
const SHADES = {
  '+': { row: '022800 dcffdc', word: '044700 b2ffb2', gutter: '78e178 248a3d' },
  '-': { row: '3d0100 ffdcdc', word: '5c0200 ffc7c7', gutter: 'e17373 cf222e' },
}
/** When more of two lines differs, marking the changed words would mark nearly everything. */
const MAX_CHANGED_SHARE = 0.4
const MAX_WORD_EDITS = 40

export function codeFlow(props: UiProps, setting: ContentSetting): Flow {
  const source = setting.admit(stringOf(props.source)).replaceAll('\r', '').replace(/\n$/, '')
  const language =
    stringOf(props.language) ||
    (stringOf(props.path)
      .split(/[./\\]/)
      .at(-1) ??
      '')
  const colored = (text: string, as = language) =>
    linesOf(
      highlight(
        text.replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length)),
        as,
        'code',
        setting,
      ),
    )
  const cut = props.wrap === 'truncate-end' ? (line: Line, width: number) => [truncate(line, width)] : undefined

  const hunks = props.format === 'diff' ? hunksOf(source) : []
  if (hunks.length > 0) {
    const flows = hunks.map((rows) => {
      const lines = colored(rows.map(({ text }) => text).join('\n'))
      setting.highlighting?.run(() => shadeChangedWords(rows, lines, setting.theme))
      return hunkFlow(rows, lines, cut ?? chop, setting)
    })
    const parting = lineOf('...', grey(setting.theme))
    return (width) => flows.flatMap((flow, index) => (index > 0 ? [parting, ...flow(width)] : flow(width)))
  }

  const lines = colored(source, props.format === 'diff' ? '' : language)
  const { startLine } = props
  if (typeof startLine !== 'number') return (width) => lines.flatMap((line) => (cut ?? wrap)(line, width))
  const digits = String(startLine + lines.length - 1).length
  const style = grey(setting.theme)
  return (width) =>
    lines.flatMap((line, index) =>
      hang((cut ?? chop)(line, width - digits - 2), gutter(startLine + index, digits, style)),
    )
}

function gutter(number: number | '', digits: number, style: Style): Line {
  return lineOf(` ${String(number).padStart(digits)} `, style)
}

/** Mods write diffs by hand, so a hunk's counts serve only to tell its rows from the next file's header. */
function hunksOf(source: string): DiffRow[][] {
  const hunks: DiffRow[][] = []
  let [before, after, rowsLeft] = [0, 0, 0]
  for (const line of source.split('\n')) {
    const header = /^@@ -(\d{1,15})(?:,(\d+))? \+(\d{1,15})(?:,(\d+))? @@/.exec(line)
    const sign = line[0] ?? ' '
    if (header) {
      ;[before, after] = [Number(header[1]), Number(header[3])]
      rowsLeft = Number(header[2] ?? 1) + Number(header[4] ?? 1)
      hunks.push([])
    } else if ((sign === '+' || sign === '-' || sign === ' ') && (rowsLeft > 0 || !/^(?:--- |\+\+\+ |$)/.test(line))) {
      hunks.at(-1)?.push({ sign, number: sign === '-' ? before : after, text: line.slice(1) })
      if (sign !== '+') before++
      if (sign !== '-') after++
      rowsLeft -= sign === ' ' ? 2 : 1
    }
  }
  return hunks.filter((rows) => rows.length > 0)
}

function hunkFlow(rows: DiffRow[], lines: Line[], split: typeof chop, setting: ContentSetting): Flow {
  const { theme } = setting
  const digits = String(rows.reduce((most, { number }) => Math.max(most, number), 0)).length
  const flows = rows.map(({ sign, number }, index): Flow => {
    const background = sign === ' ' ? undefined : themed(SHADES[sign].row, theme)
    const style = sign === ' ' ? grey(theme) : { color: themed(SHADES[sign].gutter, theme), background }
    const line = shaded(lines[index] ?? [], background)
    const margin = (shown: number | '') => gutter(shown, digits, style).concat(lineOf(sign, style))
    return (width) =>
      hang(split(line, width - digits - 3), margin(number), margin('')).map((row) =>
        row.concat(spaces(width - widthOf(row), background ? style : PLAIN)),
      )
  })
  return (width) => flows.flatMap((flow) => flow(width))
}

function shadeChangedWords(rows: DiffRow[], lines: Line[], theme: Theme): void {
  for (const [removed, added] of replacements(rows)) {
    const changed = changedWords(lines[removed] ?? [], lines[added] ?? [])
    for (const sign of ['-', '+'] as const) {
      const background = themed(SHADES[sign].word, theme)
      for (const glyph of changed?.[sign] ?? []) glyph.style = { ...glyph.style, background }
    }
  }
}

function shaded(line: Line, background: Color | undefined): Line {
  return background ? line.map((glyph) => ({ ...glyph, style: { background, ...glyph.style } })) : line
}

/** Pairs each removed row with the added row that takes its place, by index. */
function replacements(rows: DiffRow[]): [number, number][] {
  const signs = rows.map(({ sign }) => sign).join('')
  return [...signs.matchAll(/(-+)(\+*)/g)].flatMap(({ index, 1: removed = '', 2: added = '' }) =>
    Array.from({ length: Math.min(removed.length, added.length) }, (_, nth): [number, number] => [
      index + nth,
      index + removed.length + nth,
    ]),
  )
}

function changedWords(before: Line, after: Line): Record<'-' | '+', Line> | undefined {
  const changes = diffArrays(wordsOf(before), wordsOf(after), {
    comparator: (a, b) => a.length === b.length && a.every((glyph, index) => glyph.char === b[index]?.char),
    maxEditLength: MAX_WORD_EDITS,
  })
  const removed = changes?.flatMap((change) => (change.removed ? change.value.flat() : [])) ?? []
  const added = changes?.flatMap((change) => (change.added ? change.value.flat() : [])) ?? []
  const isSmall = removed.length + added.length <= MAX_CHANGED_SHARE * (before.length + after.length)
  return isSmall ? { '-': removed, '+': added } : undefined
}

function wordsOf(line: Line): Line[] {
  const shape = line.map(({ char }) => (/^[\p{L}\p{N}_]/u.test(char) ? 'w' : '.')).join('')
  return [...shape.matchAll(/w+|./g)].map(({ index, 0: word }) => line.slice(index, index + word.length))
}
