import { common, createLowlight } from 'lowlight'
import type { ContentSetting } from './block.js'
import { type Color, PLAIN, type Style, themed } from './style.js'
import type { Span } from './text.js'

type SyntaxNode = ReturnType<typeof lowlight.highlight>['children'][number]

/** The scopes of highlight.js, with their colour in a Code (`dark light`) and in a fence of Markdown. */
const SCOPES: [scopes: string, code: string, fence: Color][] = [
  ['keyword operator name selector-tag deletion', 'fa4687 a71d5d', '34'],
  ['declaration', '66d9ef a71d5d', '34'],
  ['built_in type', 'a6e22e 0086b3', '36'],
  ['title section attr attribute selector-class selector-id', 'a6e22e 795da3', '33'],
  ['string regexp addition', 'e6db74 183691', '31'],
  ['number symbol', 'be84ff 0086b3', '32'],
  ['literal', 'be84ff 0086b3', '34'],
  ['comment doctag meta', '999580 969896', '32'],
]
const COLORS = new Map(SCOPES.flatMap(([scopes, ...colors]) => scopes.split(' ').map((scope) => [scope, colors])))
const DECLARATION =
  /^(?:const|let|var|function|class|type|interface|enum|namespace|module|def|fn|func|struct|trait|impl)$/

let lowlight = createLowlight(common)

/** `language` is a name or a file extension. Text of no known language, or that takes too long, has no colours. */
export function highlight(source: string, language: string, place: 'code' | 'fence', setting: ContentSetting): Span[] {
  const plain = [{ text: source, style: PLAIN }]
  if (!setting.highlighting || !lowlight.registered(language)) return plain
  let hasStarted = false
  const root = setting.highlighting.run(() => {
    hasStarted = true
    return lowlight.highlight(language, source, { prefix: '' })
  })
  // A grammar is compiled at its first use, so a stop may have left one half done.
  if (!root && hasStarted) lowlight = createLowlight(common)

  function styleOf(scope: string): Style | undefined {
    const colors = COLORS.get(scope)
    return colors && { color: place === 'code' ? themed(colors[0], setting.theme) : colors[1] }
  }

  const spans: Span[] = []
  // Not recursive: the source decides how deep scopes nest.
  const pending = (root?.children ?? []).map((node): [SyntaxNode, Style] => [node, PLAIN]).reverse()
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, style] = next
    if (node.type === 'text') spans.push({ text: node.value, style })
    if (node.type !== 'element') continue
    const [scope = ''] = String(node.properties.className).split(',')
    const [first] = node.children
    const declares = scope === 'keyword' && first?.type === 'text' && DECLARATION.test(first.value)
    const inner = scope === 'subst' ? PLAIN : (styleOf(declares ? 'declaration' : scope) ?? style)
    for (const child of node.children.toReversed()) pending.push([child, inner])
  }
  return root ? spans : plain
}
