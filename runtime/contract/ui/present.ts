import { parsePatch } from 'diff/lib/patch/parse.js'
import { TREE_LIMITS } from './checks.js'
import { progressPercent, progressText } from './find.js'
import type { Surface, UiElement, UiNode, UiProps } from './tree.js'

const BORDER_STYLES: readonly unknown[] = [
  'single',
  'double',
  'round',
  'bold',
  'singleDouble',
  'doubleSingle',
  'classic',
  'arrow',
  'dashed',
  'quote',
]

/** The props that hold running text, which counts towards what a tree may show. */
const LONG_TEXT: Partial<Record<UiElement['type'], string>> = { Code: 'source', Markdown: 'text' }

/**
 * Makes the chain's final tree into the one that a surface gets: text past the limit is cut, a border of no known
 * style and a Link to nowhere are taken out, a diff that does not parse is plain code, and a Progress becomes Boxes and
 * Text where the surface has no bar.
 */
export function presentTree(tree: UiElement, surface: Surface): UiElement {
  let charsLeft: number = TREE_LIMITS.textChars

  function cut(text: string): string {
    const shown = text.slice(0, charsLeft)
    charsLeft -= shown.length
    const note = shown && shown !== text ? `\n… ${text.length - shown.length} more characters, not drawn` : ''
    // A lone half of a surrogate pair cannot be written out as UTF-8.
    return shown.replace(/\p{Cs}/gu, '\ufffd') + note
  }

  function present(element: UiElement): UiElement {
    const { type, props = {}, hover, children } = element
    if (type === 'Progress') return presentProgress(props, surface)
    const copy = { ...element }
    const textProp = LONG_TEXT[type]
    if (textProp) copy.props = { ...props, [textProp]: cut(String(props[textProp])) }
    if (type === 'Code' && props.format === 'diff' && !isUnifiedDiff(String(props.source))) {
      const { format: _format, startLine: _startLine, ...plain } = copy.props ?? {}
      copy.props = plain
    }
    if (type === 'Text' && surface !== 'terminal' && (props.bold || props.weight)) copy.props = withBothWeights(props)
    if ('borderStyle' in props) copy.props = withKnownBorder(props)
    if (hover && 'borderStyle' in hover) copy.hover = withKnownBorder(hover)
    if (children) copy.children = children.map((child) => (typeof child === 'string' ? cut(child) : present(child)))
    if (type !== 'Link' || String(props.href).trim()) return copy
    return { type: 'Text', children: copy.children ?? (props.label ? [String(props.label)] : []) }
  }

  return present(tree)
}

function isUnifiedDiff(source: string): boolean {
  try {
    return parsePatch(source).some(({ hunks }) => hunks.length > 0)
  } catch {
    return false
  }
}

/** A graphical surface may read `bold` or `weight`, so they are made to agree. `weight` wins. */
function withBothWeights({ bold: _bold, weight = 'semibold', ...rest }: UiProps): UiProps {
  return { ...rest, ...((weight === 'semibold' || weight === 'bold') && { bold: true }), weight }
}

function withKnownBorder(props: UiProps): UiProps {
  const { borderStyle, ...rest } = props
  return BORDER_STYLES.includes(borderStyle) ? props : rest
}

function presentProgress(props: UiProps, surface: Surface): UiElement {
  const { label, value, max = 1, color = 'suggestion' } = props
  const width = progressPercent(value, max)
  if (surface === 'mobile' || (surface === 'terminal' && !width)) {
    // The terminal animates a bar that has no value, so it keeps that one.
    const held = width ? { value: Math.min(Math.max(Number(value), 0), Number(max)) } : {}
    return { type: 'Progress', props: { ...props, ...held } }
  }
  const note: UiNode = { type: 'Text', props: { dimColor: true }, children: [progressText(props) ?? 'Running…'] }
  const caption: UiElement = { type: 'Text', children: [String(label), ' ', note] }
  if (!width) return caption

  const [height, backgroundColor] = surface === 'terminal' ? [1, 'userMessageBackground'] : [0.3, 'promptBorder']
  const filled: UiElement = { type: 'Box', props: { width, height, backgroundColor: color } }
  const track: UiElement = { type: 'Box', props: { width: '100%', height, backgroundColor }, children: [filled] }
  return { type: 'Box', props: { flexDirection: 'column', width: '100%' }, children: [caption, track] }
}
