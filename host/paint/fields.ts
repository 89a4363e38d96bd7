import type { UiProps } from '../../runtime/contract/ui/tree.js'
import { type Block, type ContentSetting, stringOf } from './block.js'
import { optionsOf } from './controls.js'
import type { Edit } from './editing.js'
import { grey, PLAIN } from './style.js'
import { chop, hang, type Line, lineOf, linesOf, spaces, truncate, widest, widthOf, wrap, wrapped } from './text.js'

/** What the person has done to an Input or a Select. */
export interface FieldState extends Edit {
  hasRing: boolean
  option: number | undefined
}

const SHOWN_OPTIONS = 8
const MAX_INPUT_ROWS = 1000
/** The hint of an Input gives way when it would leave the text fewer cells. */
const MIN_INPUT_WIDTH = 4
const CURSOR = { inverse: true }

function labelOf(props: UiProps, hasRing: boolean, { admit }: ContentSetting): Line {
  return props.label ? lineOf(`${admit(stringOf(props.label))}: `, { bold: hasRing }) : []
}

export function inputBlock(props: UiProps, { text, cursor, hasRing }: FieldState, setting: ContentSetting): Block {
  const { admit, theme } = setting
  const label = labelOf(props, hasRing, setting)
  const rows = Math.min(Number(props.rows ?? 1), MAX_INPUT_ROWS)
  const shown = text
    ? { text: admit(text), style: PLAIN }
    : { text: admit(stringOf(props.placeholder)), style: grey(theme) }
  const box = rows > 1 ? { minHeight: rows } : {}

  if (!hasRing) {
    if (rows > 1) {
      const flow = wrapped(linesOf([shown]))
      return { props: box, flow: (width) => hang(flow(width - widthOf(label)).slice(0, rows), label) }
    }
    const line = label.concat(lineOf(shown.text, shown.style))
    return { props: box, flow: (width) => (line.length > 0 ? [truncate(line, width)] : []) }
  }

  const lines = linesOf([shown])
  const upToCursor = linesOf([{ ...shown, text: shown.text.slice(0, cursor) }])
  const [line = [], at] = [lines[upToCursor.length - 1], upToCursor.at(-1)?.length ?? 0]
  // A cursor on a space is not one, so that wrapping cannot drop it.
  const under = line[at]?.char === ' ' ? undefined : line[at]
  line[at] = { char: under?.char ?? '\u00a0', width: under?.width ?? 1, style: CURSOR }
  const hint = lineOf(` ⏎ ${admit(stringOf(props.submitLabel)) || 'submit'}`, grey(theme))

  function flow(width: number): Line[] {
    const room = width - widthOf(label) - widthOf(hint)
    if (room < MIN_INPUT_WIDTH)
      return lines.flatMap((each, index) => chop(index > 0 ? each : label.concat(each), width))
    const body = lines.flatMap((each) => wrap(each, room))
    const [first = [], ...rest] = body
    return hang([first.concat(spaces(widest(body) - widthOf(first)), hint), ...rest], label)
  }
  const activeRow = (width: number) => flow(width).findIndex((row) => row.some(({ style }) => style === CURSOR))
  return { props: box, flow, activeRow }
}

export function selectBlock(props: UiProps, { text, hasRing, option }: FieldState, setting: ContentSetting): Block {
  const { admit, theme } = setting
  const options = optionsOf(props)
  const current = options.find(({ value }) => value === text)
  const isOpen = hasRing && option !== undefined
  const style = { ...(current ? PLAIN : grey(theme)), inverse: hasRing && !isOpen }
  const value = lineOf(current ? admit(current.label ?? current.value) : 'none', style)
  const title = labelOf(props, hasRing, setting).concat(value, lineOf(isOpen ? ' ▴' : ' ▾', grey(theme)))
  if (!isOpen) return { props: {}, flow: wrapped([title]) }

  const first = Math.max(option - SHOWN_OPTIONS + 1, 0)
  const list = options
    .slice(first, first + SHOWN_OPTIONS)
    .map((each, index) => lineOf(admit(each.label ?? each.value), { inverse: first + index === option }))
  const more = options.length - first - list.length
  if (more > 0) list.push(lineOf(`… ${more} more`, grey(theme)))
  return {
    props: {},
    flow: (width) => [...wrap(title, width), ...list.map((line) => truncate(spaces(2).concat(line), width))],
    activeRow: (width) => wrap(title, width).length + option - first,
  }
}
