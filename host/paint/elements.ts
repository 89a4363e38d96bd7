import type { ClientView } from '../../runtime/contract/ui/drawing.js'
import { presentTree } from '../../runtime/contract/ui/present.js'
import type { UiElement, UiNode, UiProps } from '../../runtime/contract/ui/tree.js'
import { type Block, type ContentSetting, stringOf } from './block.js'
import type * as content from './content.js'
import type { Control } from './controls.js'
import { inputBlock, selectBlock } from './fields.js'
import { type FocusState, valueOf } from './focus.js'
import { accent, colorOf, grey, PLAIN, rgb, type Style, type Theme } from './style.js'
import { elide, type Flow, type Line, lineOf, linesOf, type Span, spaces, truncate, wrapped } from './text.js'

export interface Setting extends ContentSetting {
  /** Absent if the tree holds no Markdown and no Code. */
  content: typeof content | undefined
  controls: ReadonlyMap<UiElement, Control>
  state: FocusState
  clientOf(element: UiElement): ClientView | undefined
  engine: ((ref: number) => UiNode | undefined) | undefined
}

const FLAGS = ['bold', 'italic', 'underline', 'inverse', 'strikethrough'] as const
const TRUNCATIONS = new Map<unknown, 'start' | 'middle' | 'end'>([
  ['truncate', 'end'],
  ['truncate-end', 'end'],
  ['end', 'end'],
  ['clip', 'end'],
  ['truncate-start', 'start'],
  ['truncate-middle', 'middle'],
  ['middle', 'middle'],
])
const COLUMN = { flexDirection: 'column' }

/** Undefined for what is not shown. `style` is that of a Button around it. */
export function blockOf(node: UiNode, setting: Setting, style = PLAIN): Block | undefined {
  if (typeof node === 'string') return textBlock(spansOf(node, style, setting))
  const { type, props = {}, children = [] } = node
  const control = setting.controls.get(node)
  const hasRing = control !== undefined && control.id === setting.state.ring
  switch (type) {
    case 'Box':
      return props.display === 'none' ? undefined : { props, children: blocksOf(children, setting, style) }
    case 'Text':
    case 'Link':
      return textBlock(spansOf(node, style, setting), props)
    case 'Button':
      return { ...buttonBlock(node, hasRing, setting), control: control?.id }
    case 'Input':
    case 'Select': {
      const value = control ? valueOf(control, setting.state) : { text: stringOf(props.value), cursor: 0 }
      const field = { ...value, hasRing, option: setting.state.option }
      return { ...(type === 'Input' ? inputBlock : selectBlock)(props, field, setting), control: control?.id }
    }
    case 'Code':
    case 'Markdown':
      return setting.content && { props: {}, flow: setting.content[type](props, setting) }
    case 'Progress': {
      const bar = presentTree(node, 'terminal')
      if (bar.type !== 'Progress') return blockOf(bar, setting)
      const spinner = { text: '✽ ', style: { color: colorOf(props.color ?? 'claude', setting.theme) } }
      return textBlock([spinner, ...spansOf(stringOf(props.label), style, setting)])
    }
    case 'Raster': {
      const lines = rasterLines(props, setting.columns)
      return { props: { width: props.columns, height: props.rows, flexShrink: 0 }, flow: () => lines }
    }
    case 'Image':
      return textBlock(spansOf(stringOf(props.alt), grey(setting.theme), setting))
    case 'Client':
      return { ...clientBlock(node, setting), control: control?.id }
    case 'engine': {
      const drawn = setting.engine?.(node.ref ?? 0)
      return drawn === undefined ? undefined : blockOf(drawn, { ...setting, engine: undefined })
    }
    default:
      return undefined
  }
}

function blocksOf(nodes: readonly UiNode[], setting: Setting, style = PLAIN): Block[] {
  return nodes.flatMap((node) => blockOf(node, setting, style) ?? [])
}

/** A nested Text can add to what it inherits, and change its colours, but take nothing away. */
function styleOf(props: UiProps, inherited: Style, theme: Theme): Style {
  const style = { ...inherited }
  for (const flag of FLAGS) if (props[flag]) style[flag] = true
  if (props.weight) style.bold = inherited.bold || props.weight === 'semibold' || props.weight === 'bold'
  style.color = colorOf(props.dimColor ? 'inactive' : props.color, theme) ?? style.color
  style.background = colorOf(props.backgroundColor, theme) ?? style.background
  return style
}

function spansOf(node: UiNode, inherited: Style, setting: Setting): Span[] {
  if (typeof node === 'string') return [{ text: setting.admit(node), style: inherited }]
  const { type, props, children = [] } = node
  const style = props ? styleOf(props, inherited, setting.theme) : inherited
  const spans = children.flatMap((child) => spansOf(child, style, setting))
  if (type !== 'Link') return spans
  const label = spans.length > 0 ? spans : spansOf(stringOf(props?.label), style, setting)
  const href = setting.admit(stringOf(props?.href))
  if (label.every(({ text }) => !text)) return [{ text: href, style }]
  return [...label, { text: ' ', style }, { text: href, style: { ...style, ...grey(setting.theme) } }]
}

function textBlock(spans: Span[], { wrap, maxLines }: UiProps = {}): Block {
  const lines = spans.some(({ text }) => text) ? linesOf(spans) : []
  const where = TRUNCATIONS.get(wrap)
  const whole: Flow = where ? (width) => lines.map((line) => truncate(line, width, where)) : wrapped(lines)
  if (typeof maxLines !== 'number') return { props: {}, flow: whole }

  function flow(width: number): Line[] {
    const rows = whole(width)
    if (rows.length <= Number(maxLines)) return rows
    const kept = rows.slice(0, Number(maxLines))
    const last = kept.pop() ?? []
    return [...kept, elide(last.slice(0, last.findLastIndex(({ char }) => char !== ' ') + 1), width - 1)]
  }
  return { props: {}, flow }
}

function buttonBlock({ props = {}, children = [] }: UiElement, hasRing: boolean, setting: Setting): Block {
  const { theme } = setting
  const dimmed = props.dimColor ? grey(theme) : PLAIN
  if (children.some((child) => typeof child !== 'string' && child.type !== 'Text')) {
    return {
      props: { ...COLUMN, flexShrink: 0, paddingLeft: 1 },
      hasBar: hasRing,
      children: blocksOf(children, setting, dimmed),
    }
  }

  const primary = props.variant === 'primary' && !props.plain ? accent(theme) : PLAIN
  const style = { ...primary, ...dimmed, bold: !props.plain, inverse: hasRing }
  const label = (children.length > 0 ? children : [stringOf(props.label)]).flatMap((child) =>
    spansOf(child, style, setting),
  )
  const hotkey = props.hotkey
    ? [
        { text: stringOf(props.hotkey), style: { ...style, ...accent(theme) } },
        { text: ': ', style },
      ]
    : []
  const spans = props.plain ? [...hotkey, ...label] : [{ text: '[ ', style }, ...label, { text: ' ]', style }]
  return { ...textBlock(spans), props: { flexShrink: 0 } }
}

function clientBlock(element: UiElement, setting: Setting): Block {
  const { width, height, flexGrow } = element.props ?? {}
  const props = { ...COLUMN, width, height, flexGrow, overflow: 'hidden' }
  const client = setting.clientOf(element)
  if (!client) return { props }
  if (client.fault) {
    const fault = spansOf(client.fault.replaceAll('\n', ' '), grey(setting.theme), setting)
    return { props, children: [textBlock(fault, { wrap: 'truncate' })] }
  }
  return { props, client, children: blocksOf([client.tree], { ...setting, clientOf: () => undefined }) }
}

/** A cell is three little-endian u32: a code point, a foreground and a background. */
function rasterLines(props: UiProps, maxColumns: number): Line[] {
  const bytes = Buffer.from(stringOf(props.cells), 'base64')
  const columns = Number(props.columns)
  const rows = Math.min(Number(props.rows), Math.floor(bytes.length / 12 / columns))
  const chars = new Map<number, string>()

  function charAt(at: number): string {
    const code = bytes.readUInt16LE(at)
    if (!chars.has(code)) {
      const [glyph] = lineOf(String.fromCharCode(code)).concat(spaces(1))
      chars.set(code, glyph?.width === 1 ? glyph.char : ' ')
    }
    return chars.get(code) ?? ' '
  }

  function colorAt(at: number) {
    const channel = (byte: number) => (Math.round(bytes.readUInt8(at + byte) / 0x11) * 0x11) << (8 * byte)
    return bytes[at + 3] ? undefined : rgb(channel(0) | channel(1) | channel(2))
  }

  return Array.from({ length: rows }, (_, y) =>
    Array.from({ length: Math.min(columns, maxColumns) }, (_cell, x) => {
      const at = (y * columns + x) * 12
      return { char: charAt(at), width: 1, style: { color: colorAt(at + 4), background: colorAt(at + 8) } }
    }),
  )
}
