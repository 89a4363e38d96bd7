import { quote, refuse } from './checks.js'
import { ELEMENTS } from './elements.js'
import { walk } from './find.js'
import type { UiElement, UiNode } from './tree.js'

type Mark = 'press' | 'client' | 'raster' | 'image' | 'group' | 'part'

/** What a stamp vouches for, besides its plugin. A hook may change the rest of an element that `next` gave it. */
const VOUCHES: Record<Mark, (element: UiElement) => unknown[]> = {
  press: ({ type, press }) => [type, press?.handle],
  client: ({ props }) => [props?.key, props?.module],
  raster: ({ props }) => [props?.key],
  image: ({ props }) => [props?.key],
  group: ({ hover }) => [hover?.scope],
  part: () => [],
}

/** The stamps by which events and blits find an element's owner. */
const ADDRESSES: Partial<Record<UiElement['type'], Mark>> = { Client: 'client', Raster: 'raster', Image: 'image' }

function addressOf({ type, press }: UiElement): Mark | undefined {
  if (type === 'engine' || type === 'Shader') return undefined
  return ELEMENTS[type].callback || (type === 'Markdown' && press) ? 'press' : ADDRESSES[type]
}

function hasGroup({ type, hover }: UiElement): boolean {
  return hover?.scope !== undefined && type !== 'Button'
}

function takesPart({ type, props, press }: UiElement): boolean {
  return type === 'Box' || type === 'Text' || (type === 'Markdown' && props?.key !== undefined && !press)
}

function claim(element: UiElement, mark: Mark, owner: string): string {
  return JSON.stringify([mark, owner, ...VOUCHES[mark](element)])
}

function claimsIn(trees: readonly UiNode[]): Set<string> {
  const claims = new Set<string>()
  const marks = Object.keys(VOUCHES) as Mark[]
  const gather = (element: UiElement): void => {
    for (const mark of marks) if (element[mark]) claims.add(claim(element, mark, element[mark].plugin))
  }
  for (const tree of trees) walk(tree, gather)
  return claims
}

/**
 * Copies a valid tree that a hook of `plugin` returned, naming the owner of each element that has one and leaving out
 * the fields that mean nothing. A stamp may name another plugin only if it is in one of the trees `below`, those that
 * the runtime handed to the hook: otherwise a plugin could have its own button run another's callback.
 */
export function stampTree(tree: UiElement, plugin: string, below: readonly UiNode[]): UiElement {
  let claims: Set<string> | undefined

  /** Undefined for a stamp that is forged. */
  function ownerOf(element: UiElement, mark: Mark): string | undefined {
    const named: unknown = element[mark]?.plugin
    if (typeof named !== 'string' || named === '' || named === plugin) return plugin
    claims ??= claimsIn(below)
    return claims.has(claim(element, mark, named)) ? named : undefined
  }

  function stamp(element: UiElement, isRoot: boolean): UiElement {
    const { type, props, hover, children, press } = element
    if (type === 'engine') return { type, ref: element.ref }
    const copy: UiElement = { type }
    if (props) copy.props = props
    if (hover) copy.hover = hover
    if (children) copy.children = children.map((child) => (typeof child === 'string' ? child : stamp(child, false)))

    const address = addressOf(element)
    if (address) {
      const owner = ownerOf(element, address) ?? refuseForged(element)
      if (address !== 'press') copy[address] = { plugin: owner }
      else if (press) copy.press = { plugin: owner, handle: press.handle }
    }
    if (hasGroup(element)) copy.group = { plugin: ownerOf(element, 'group') ?? plugin }
    if ((isRoot || element.part) && takesPart(element)) copy.part = { plugin: ownerOf(element, 'part') ?? plugin }
    return copy
  }

  return stamp(tree, true)
}

function refuseForged({ type, props }: UiElement): never {
  const key = quote(String(props?.key ?? ''))
  refuse(`returned a ${type} it did not draw (${key}); it may keep only those that next(e) gave`)
}
