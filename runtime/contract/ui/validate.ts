import { isRecord } from '../../base/equal.js'
import { anyText, quote, refuse, TREE_LIMITS } from './checks.js'
import { type ElementRow, ELEMENTS, OFFSETS, type PropChecks } from './elements.js'
import { cellsProblem, IMAGE_BYTES_PER_TREE, imageBytes } from './pictures.js'
import { checkSiteTree } from './site-rules.js'
import { isPluginSite, siteOf } from './sites.js'
import { isDrawnOn } from './surfaces.js'
import type { Place, UiElement, UiProps } from './tree.js'

type DrawnType = keyof typeof ELEMENTS

/** What has been seen of the whole tree so far. */
interface Tally extends Place {
  allowed: readonly string[] | undefined
  nodes: number
  imageBytes: number
  scrollers: number
  blurs: number
  keys: Set<string>
}

/** What a node's ancestors mean for it. */
interface Around {
  depth: number
  holds: NonNullable<ElementRow['children']>
  /** The nearest Box with a key, which is what the pointer hovers. */
  keyedBox?: UiProps
  /** A prop of an enclosing Box that could hide or squeeze the host's own drawing. */
  confinedBy?: string
}

const HELD = {
  inline: { types: ['Text', 'Link'], within: 'an inline element' },
  card: { types: ['Text', 'Box', 'Image', 'Svg'], within: 'a Button' },
}
const CONFINING = new Set([
  ...OFFSETS,
  'width',
  'height',
  'minWidth',
  'minHeight',
  'position',
  'display',
  'overflow',
  'overflowX',
  'overflowY',
  'mono',
])
const MAX_BLURS = 4

/** Throws a `Refusal` with the first reason why the place cannot draw the tree. */
export function validateTree(tree: unknown, { surface, component }: Place): asserts tree is UiElement {
  if (!isRecord(tree)) refuse('the root is not an element')
  const allowed = siteOf(component).elements
  const tally: Tally = { surface, component, allowed, nodes: 0, imageBytes: 0, scrollers: 0, blurs: 0, keys: new Set() }
  checkNode(tree, { depth: 0, holds: 'any' }, tally)
  checkSiteTree(tree as unknown as UiElement, tally)
}

function checkNode(node: unknown, around: Around, tally: Tally): void {
  // These two also end the walk of a tree that contains itself, or repeats one branch exponentially often.
  if (around.depth > TREE_LIMITS.depth) refuse(`deeper than ${TREE_LIMITS.depth}`)
  if (++tally.nodes > TREE_LIMITS.nodes) refuse(`more than ${TREE_LIMITS.nodes} nodes`)
  if (typeof node === 'string') {
    const problem = anyText(node)
    if (problem) refuse(`a text child ${problem}`)
    return
  }
  if (!isRecord(node) || typeof node.type !== 'string') refuse('a child is neither a string nor an element')
  if (around.holds !== 'any' && !HELD[around.holds].types.includes(node.type)) {
    const name = node.type === 'engine' ? 'engine node' : drawnType(node.type, tally)
    refuse(`${name} inside ${HELD[around.holds].within}`)
  }
  if (node.type === 'engine') checkEngineNode(node, around)
  else checkElement(drawnType(node.type, tally), node, around, tally)
}

function checkEngineNode(node: UiProps, { confinedBy }: Around): void {
  if (!Number.isFinite(node.ref)) refuse('engine node without a ref')
  if (node.children !== undefined) refuse('engine node takes no children')
  if (confinedBy) refuse(`engine node under a Box with prop "${confinedBy}"`)
}

function drawnType(name: string, { surface, component, allowed }: Tally): DrawnType {
  if (name === 'Shader') refuse('Shader is not supported by mod-run; draw its Svg instead')
  if (!Object.hasOwn(ELEMENTS, name)) refuse(`unknown element type ${quote(name)}`)
  const type = name as DrawnType
  if (!isDrawnOn(surface, type)) refuse(`${type} is not an element of the ${surface} surface`)
  if (allowed && !allowed.includes(type)) refuse(`${type} in ${component}, which draws only ${allowed.join(', ')}`)
  return type
}

function checkElement(type: DrawnType, node: UiProps, around: Around, tally: Tally): void {
  const row = ELEMENTS[type]
  const props = checkProps(`${type} prop`, node.props ?? {}, row.props)
  const missing = row.required?.find((prop) => props[prop] === undefined)
  if (missing) refuse(`${type} needs the prop "${missing}"`)
  checkPress(type, node, props)
  if (row.hasUniqueKey && props.key !== undefined) checkKey(type, node, String(props.key), tally)

  const inside: Around = { ...around, depth: around.depth + 1 }
  if (row.children && row.children !== 'any') inside.holds = row.children
  if (type === 'Box') {
    if (props.key) inside.keyedBox = props
    inside.confinedBy ??= Object.keys(props).find((prop) => CONFINING.has(prop))
  }
  if (node.hover !== undefined) checkHover(type, props, node.hover, inside.keyedBox)

  const { children = [] } = node
  if (!row.children && node.children !== undefined) refuse(`${type} takes no children`)
  if (!Array.isArray(children)) refuse(`${type} children must be an array`)
  for (const child of children) checkNode(child, inside, tally)
  FURTHER_RULES[type]?.(props, tally, { around, children })
}

function checkProps(subject: string, props: unknown, checks: PropChecks): UiProps {
  if (!isRecord(props)) refuse(`${subject}s must be an object`)
  for (const prop of Object.keys(props)) {
    const problem = Object.hasOwn(checks, prop) ? checks[prop]?.(props[prop]) : 'is not allowed'
    if (problem) refuse(`${subject} ${quote(prop)} ${problem}`)
  }
  return props
}

function checkPress(type: DrawnType, { press }: UiProps, props: UiProps): void {
  const isPressableText = type === 'Markdown' && (press !== undefined || props.pressableLinks !== undefined)
  const callback = isPressableText ? 'onLinkPress' : ELEMENTS[type].callback
  if (!callback) return
  if (props.key === undefined) refuse(`${type} with ${callback} needs a key`)
  if (!isRecord(press) || typeof press.plugin !== 'string' || !Number.isSafeInteger(press.handle)) {
    refuse(`${type} ${quote(String(props.key))} has no ${callback} function`)
  }
}

function checkKey(type: DrawnType, node: UiProps, key: string, { keys }: Tally): void {
  const stamp = node.press ?? node.client ?? node.raster ?? node.image
  const owner = isRecord(stamp) && typeof stamp.plugin === 'string' ? stamp.plugin : ''
  const address = `${type} ${owner} ${key}`
  if (keys.has(address)) refuse(`${type} ${quote(key)} is drawn twice; each takes its own key`)
  keys.add(address)
}

/** A hover may restyle, but never moves what is around it. */
function checkHover(type: DrawnType, props: UiProps, given: unknown, keyedBox: UiProps | undefined): void {
  const hover = checkProps(`${type} hover prop`, given, ELEMENTS[type].hover ?? refuse(`${type} takes no hover`))
  if (hover.scope === undefined) {
    if (!keyedBox) refuse(`${type} hover has no Box with a key around it, and no scope`)
    if (keyedBox.display === 'none') refuse(`${type} hover is scoped to a hidden Box, which the pointer is never over`)
  }
  if (hover.display && props.display !== 'none') refuse('Box hover display needs a Box drawn with display "none"')
  if (hover.borderStyle && !props.borderStyle) refuse('Box hover borderStyle needs a Box that has a border')
  const offset = OFFSETS.find((prop) => prop in hover)
  if (offset && props.position !== 'absolute') refuse(`Box hover prop "${offset}" needs position "absolute"`)
}

type Rule = (props: UiProps, tally: Tally, family: { around: Around; children: unknown[] }) => void

/** The rules that look at more than one prop. They run once the props and the children have passed. */
const FURTHER_RULES: Partial<Record<DrawnType, Rule>> = {
  Box(props, tally, { children }) {
    const { component } = tally
    if (props.anchor && (component !== 'BesidePrompt' || !isAbsolute(props))) {
      refuse('Box prop "anchor" is for an absolute Box in BesidePrompt')
    }
    if (props.overflowY && (++tally.scrollers > 1 || (component !== 'Pane' && !isPluginSite(component)))) {
      refuse('Box prop "overflowY" is for one Box of a Pane')
    }
    if (props.blur === undefined) return
    if (++tally.blurs > MAX_BLURS) refuse(`Box prop "blur" on more than ${MAX_BLURS} Boxes`)
    if (!isAbsolute(props) && !children.some((child) => isRecord(child) && isAbsolute(child.props))) {
      refuse('Box prop "blur" needs position "absolute" on the Box or on a child')
    }
  },
  Raster({ key, cells, columns, rows }) {
    const problem = cellsProblem(String(cells), Number(columns), Number(rows))
    if (problem) refuse(`Raster ${quote(String(key))} ${problem}`)
  },
  Image({ source }, tally) {
    tally.imageBytes += imageBytes(source as UiProps)
    if (tally.imageBytes > IMAGE_BYTES_PER_TREE) refuse(`Images of more than ${IMAGE_BYTES_PER_TREE} bytes in all`)
  },
  Svg({ isInteractive }, _tally, { around }) {
    if (isInteractive && around.holds === 'card') refuse('an interactive Svg inside a Button')
  },
}

function isAbsolute(props: unknown): boolean {
  return isRecord(props) && props.position === 'absolute'
}
