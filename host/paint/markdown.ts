import MarkdownIt, { type Token } from 'markdown-it'
import type { UiProps } from '../../runtime/contract/ui/tree.js'
import { type ContentSetting, stringOf } from './block.js'
import { highlight } from './highlight.js'
import { accent, grey, PLAIN, type Style } from './style.js'
import { tableLines } from './table.js'
import { type Flow, hang, type Line, lineOf, linesOf, type Span, spaces, widthOf, wrapped } from './text.js'

/** A token, with those that stand between it and its closing token. */
interface Branch {
  token: Token
  children: Branch[]
}

interface Scope extends ContentSetting {
  style: Style
  sourceLines: string[]
  listDepth: number
}

// HTML, entities and `~~` stay as written. A link is only ever shown, so any address will do, unencoded.
const parser = new MarkdownIt().disable(['entity', 'strikethrough'])
parser.validateLink = () => true
parser.normalizeLink = parser.normalizeLinkText = (url) => url

export function markdownFlow(props: UiProps, setting: ContentSetting): Flow {
  const text = setting.admit(stringOf(props.text)).replaceAll('\r', '')
  const style = props.dimColor ? grey(setting.theme) : PLAIN
  const tokens = setting.parsing.run(() => parser.parse(text, {}))
  if (!tokens) return wrapped(linesOf([{ text, style }]))
  return blocksFlow(nest(tokens), { ...setting, style, sourceLines: text.split('\n'), listDepth: 0 })
}

function nest(tokens: Token[]): Branch[] {
  const top: Branch[] = []
  const open = [top]
  for (const token of tokens) {
    const branch = { token, children: [] }
    if (token.nesting < 0) open.pop()
    else open.at(-1)?.push(branch)
    if (token.nesting > 0) open.push(branch.children)
  }
  return top
}

/** Blocks are parted by a blank row where the source has one, after a heading, and around a table. */
function blocksFlow(
  blocks: Branch[],
  scope: Scope,
  flowOf: (block: Branch, index: number) => Flow = (block) => blockFlow(block, scope),
): Flow {
  const flows = blocks.map((block, index): Flow => {
    const flow = flowOf(block, index)
    const previous = blocks[index - 1]?.token.type
    const isParted =
      previous === 'heading_open' ||
      [previous, block.token.type].includes('table_open') ||
      /^[\s>]*$/.test(scope.sourceLines[(block.token.map?.[0] ?? 0) - 1] ?? '')
    return previous && isParted ? (width) => [[], ...flow(width)] : flow
  })
  return (width) => flows.flatMap((flow) => flow(width))
}

function blockFlow({ token, children }: Branch, scope: Scope): Flow {
  const { style } = scope
  switch (token.type) {
    case 'heading_open': {
      const look = token.tag === 'h1' ? { bold: true, italic: true, underline: true } : { bold: true }
      return wrapped(inlineLines(children, { ...style, ...look }, scope))
    }
    case 'fence':
    case 'code_block': {
      const [language = ''] = token.info.trim().split(/\s/, 1)
      const spans = highlight(token.content.replace(/\n$/, ''), language, 'fence', scope)
      return wrapped(linesOf(spans.map((span) => ({ ...span, style: { ...style, ...span.style } }))))
    }
    case 'hr':
      return wrapped([lineOf('---', style)])
    case 'blockquote_open': {
      const bar = lineOf('▎ ', { faint: true })
      return indented(blocksFlow(children, { ...scope, style: { ...style, italic: true } }), bar, bar)
    }
    case 'bullet_list_open':
    case 'ordered_list_open': {
      const start = Number(token.attrGet('start') ?? 1)
      const inner = { ...scope, listDepth: scope.listDepth + 1 }
      return blocksFlow(children, scope, (item, index) => {
        const marker = token.tag === 'ul' ? '- ' : `${ordinal(start + index, scope.listDepth)}. `
        return indented(blocksFlow(item.children, inner), lineOf(marker, style), spaces(marker.length))
      })
    }
    case 'table_open': {
      const rows = children.flatMap((section) => section.children.map((row) => row.children))
      const aligns = (rows[0] ?? []).map((cell) => String(cell.token.attrGet('style')).replace('text-align:', ''))
      const cells = rows.map((row) => row.map((cell) => inlineLines(cell.children, style, scope).flat()))
      return wrapped(tableLines({ rows: cells, aligns }, scope.columns))
    }
    default:
      return wrapped(inlineLines(children, style, scope))
  }
}

function indented(flow: Flow, first: Line, rest: Line): Flow {
  return (width) => {
    const room = width - widthOf(first)
    // An indent that leaves no room would push all the text out of sight.
    if (room < 2) return flow(width)
    const lines = flow(room)
    return hang(lines.length > 0 ? lines : [[]], first, rest)
  }
}

/** 1, 2, 3 in an outermost list, and a, b, c in a list within it. */
function ordinal(number: number, depth: number): string {
  if (depth === 0 || number < 1) return String(number)
  const higher = Math.floor((number - 1) / 26)
  return (higher > 0 ? ordinal(higher, depth) : '') + String.fromCharCode(97 + ((number - 1) % 26))
}

function inlineLines([inline]: Branch[], base: Style, scope: Scope): Line[] {
  const spans: Span[] = []
  const styles = [base]
  let link = { href: '', start: 0 }
  for (const token of inline?.token.children ?? []) {
    const style = styles.at(-1) ?? base
    // One definition of an address can be shown by any number of links, so each showing counts.
    const address = (href: string, label: string) => {
      if ([label, `mailto:${label}`].includes(href)) return
      spans.push({ text: scope.admit(label ? ` (${href})` : href), style })
    }
    if (token.type === 'strong_open') styles.push({ ...style, bold: true })
    else if (token.type === 'em_open') styles.push({ ...style, italic: true })
    else if (token.type === 'strong_close' || token.type === 'em_close') styles.pop()
    else if (token.type === 'softbreak' || token.type === 'hardbreak') spans.push({ text: '\n', style })
    else if (token.type === 'code_inline')
      spans.push({ text: token.content, style: { ...style, ...accent(scope.theme) } })
    else if (token.type === 'link_open') link = { href: String(token.attrGet('href')), start: spans.length }
    else if (token.type === 'link_close')
      address(
        link.href,
        spans
          .slice(link.start)
          .map(({ text }) => text)
          .join(''),
      )
    else spans.push({ text: token.content, style })
    if (token.type === 'image') address(String(token.attrGet('src')), token.content)
  }
  return linesOf(spans)
}
