import { borderOf } from './borders.js'
import type { Area, Placed } from './layout.js'
import { accent, type Color, colorOf, PLAIN, sgrOf, type Style, type Theme } from './style.js'
import type { Line } from './text.js'

export interface ScreenOptions {
  color: boolean
  theme: Theme
  /** The part of the drawing that shows. */
  window: Area
  /** A Box whose content has moved up by `scroll` rows. */
  scroller?: Placed | undefined
  scroll: number
  /** The `performance.now()` past which nothing more is painted. Thousands of huge Boxes may lie over each other. */
  deadline: number
}

/** A wide glyph stands in its first cell, and its other cells hold the empty string. */
interface Row {
  chars: string[]
  sgrs: string[]
}

function overlap(a: Area, b: Area): Area {
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)]
  return {
    x,
    y,
    width: Math.min(a.x + a.width, b.x + b.width) - x,
    height: Math.min(a.y + a.height, b.y + b.height) - y,
  }
}

export function insideBorder({ x, y, width, height, block }: Placed): Area {
  const edge = borderOf(block.props.borderStyle) ? 1 : 0
  return { x: x + edge, y: y + edge, width: width - 2 * edge, height: height - 2 * edge }
}

/** Paints in the order of the tree, later cells over earlier ones, and gives one string for each row of the window. */
export function screenLines(
  root: Placed,
  { color, theme, window, scroller, scroll, deadline }: ScreenOptions,
): string[] {
  const rows: (Row | undefined)[] = Array.from({ length: window.height })
  const sgr = (style: Style, beneath: Color | undefined) => (color ? sgrOf(style, beneath) : '')

  /** Readies the cells from `x` to `end` to be written. A wide glyph that they cut becomes blanks. */
  function open(y: number, x: number, end: number): Row {
    const row = (rows[y - window.y] ??= { chars: [], sgrs: [] })
    const { chars, sgrs } = row
    for (let at = x; chars[at] === ''; at--) if (chars[at - 1] !== '') chars.fill(' ', at - 1, x + 1)
    for (let at = end; chars[at] === ''; at++) chars[at] = ' '
    while (chars.length < end) {
      chars.push(' ')
      sgrs.push('')
    }
    return row
  }

  function fill(area: Area, clip: Area, char: string, look: string): void {
    const { x, y, width, height } = overlap(area, clip)
    if (!(width > 0)) return
    for (let at = y; at < y + height; at++) {
      const row = open(at, x, x + width)
      row.chars.fill(char, x, x + width)
      row.sgrs.fill(look, x, x + width)
    }
  }

  function write(line: Line, left: number, y: number, clip: Area, beneath: Color | undefined): void {
    let [x, style, look] = [left, PLAIN, sgr(PLAIN, beneath)]
    for (const glyph of line) {
      const end = x + glyph.width
      if (!(end <= clip.x + clip.width)) return
      if (x >= clip.x) {
        if (glyph.style !== style) look = sgr((style = glyph.style), beneath)
        const { chars, sgrs } = open(y, x, end)
        for (let at = x; at < end; at++) {
          chars[at] = at === x ? glyph.char : ''
          sgrs[at] = look
        }
      }
      x = end
    }
  }

  function frame({ x, y, width, height }: Area, border: string, clip: Area, look: string): void {
    const spans = (start: number, size: number): [number, number][] => [
      [start, 1],
      [start + 1, size - 2],
      [start + size - 1, 1],
    ]
    const areas = spans(y, height).flatMap(([top, rowCount]) =>
      spans(x, width).map(([left, columns]) => ({ x: left, y: top, width: columns, height: rowCount })),
    )
    for (const [index, area] of areas.toSpliced(4, 1).entries()) fill(area, clip, border.charAt(index), look)
  }

  function paint(unscrolled: Placed, shift: number, clip: Area, beneath: Color | undefined): void {
    if (performance.now() > deadline) return
    const placed = shift ? { ...unscrolled, y: unscrolled.y - shift } : unscrolled
    const { x, y, lines, block } = placed
    const { props } = block
    const inside = insideBorder(placed)
    const background = colorOf(props.backgroundColor, theme)
    if (background) fill(inside, clip, ' ', sgr(PLAIN, background))
    for (let row = Math.max(clip.y, y); row < Math.min(clip.y + clip.height, y + lines.length); row++) {
      write(lines[row - y] ?? [], x, row, clip, beneath)
    }

    let within = clip
    if (props.overflow === 'hidden' || props.overflowY) within = overlap(clip, inside)
    else if (props.overflowX === 'scroll') within = overlap(clip, { ...clip, x: inside.x, width: inside.width })
    const innerShift = unscrolled === scroller ? shift + scroll : shift
    for (const child of placed.children) paint(child, innerShift, within, background ?? beneath)

    if (block.hasBar) fill({ ...inside, width: 1 }, clip, '┃', sgr(accent(theme), beneath))
    const border = borderOf(props.borderStyle)
    if (!border) return
    frame(
      placed,
      border,
      clip,
      sgr({ color: colorOf(props.borderColor, theme), faint: !!props.borderDimColor }, beneath),
    )
  }

  paint(root, 0, window, undefined)
  return rows.map((row) => (row ? textOf(row) : ''))
}

/** Each line sets its own styles and ends with none, so that a host can show any of them alone. */
function textOf({ chars, sgrs }: Row): string {
  const end = chars.findLastIndex((char, x) => char !== ' ' || sgrs[x] !== '') + 1
  let [text, look] = ['', '']
  for (let x = 0; x < end; x++) {
    if (sgrs[x] !== look) text += `\x1b[0${(look = sgrs[x] ?? '')}m`
    text += chars[x]
  }
  return look ? `${text}\x1b[0m` : text
}
